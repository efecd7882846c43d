// A condition on data, such as a land mask, may be all that keeps the source inside a Field. A
// kernel reads both arms of the condition, so it then gets a padded copy of the Field. The padding
// holds a marker NaN: if that reaches an output, the source did read beyond the bounds.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "halogen/kernel/checks.hpp"
#include "halogen/storage.hpp"

namespace halogen::rt {

/// For the time of one call. It allocates nothing unless a field is too small.
class Padding {
 public:
  using CopyBox = void (*)(const Use& to, const Use& from, const Box& box);

  explicit Padding(CopyBox copy_box, bool is_allowed = true)
      : copy_box_(copy_box), is_allowed_(is_allowed) {}

  /// Returns `use` for the entry checks. If its bounds hold `certain`, it is cut down to them.
  template <class... Axes>
  Use clip(const Use& use, const Box& certain) {
    const Box& bounds = use.layout.box;
    if (covers(bounds, use.touched()) || !is_allowed_ || is_probing() ||
        !covers(bounds, box_if(!certain.empty(),
                               halogen::detail::AxesOrDefault<Axes...>::project(certain))))
      return use;
    fields_.push_back({use, {}, {}});
    return clip_to_bounds(use);
  }

  bool is_needed() const { return !fields_.empty(); }

  /// After the entry checks, points each of `uses` that was cut down to a padded copy.
  Verdict extend(Gate& gate, Verdict verdict, std::initializer_list<Use*> uses) {
    if (!is_needed() || !proceeds(verdict)) return verdict;
    for (const PaddedField& field : fields_) {
      const Use& use = field.original;
      const bool is_local = use.data == nullptr && !use.layout.box.empty();
      if (verdict == Verdict::kRunWithTwins || is_local ||
          use.touched().size() > kMaxGrowth * use.layout.box.size() + kMaxFreePoints)
        return gate.fall_back("for some data, " + detail::missing_halo(use));
    }
    for (PaddedField& field : fields_) {
      const Use& use = field.original;
      field.copy = make_copy(use, use.touched(), field.memory);
      for_each(use.touched(), [&](int i, int j, int k) { write_marker(field.copy, i, j, k); });
      const Box inside = clip_to_bounds(use).touched();
      if (!inside.empty()) copy_box_(field.copy, use, inside);
      for (Use* clipped : uses) {
        if (clipped->name == use.name) *clipped = field.copy;
      }
    }
    return verdict;
  }

  /// Copies the results back. Reports an error if the source would have passed the bounds.
  void finish(const Gate& gate, Uses real_outputs) const {
    if (!is_needed()) return;
    bool has_marker = false;
    for (const Use* output : real_outputs) {
      const PaddedField* padded = find_field(*output);
      const Box box =
          padded != nullptr ? clip_to_bounds(padded->original).written : output->written;
      if (box.empty()) continue;
      halogen::detail::Memory memory;
      const Use values = make_copy(*output, box, memory);
      copy_box_(values, *output, box);
      for_each(box, [&](int i, int j, int k) { has_marker |= is_marker(values, i, j, k); });
    }
    std::string problems;
    for (const PaddedField& field : fields_) {
      const Use inside = clip_to_bounds(field.original);
      if (!inside.written.empty()) copy_box_(inside, field.copy, inside.written);
      bool has_passed = has_marker;
      for_each(field.copy.written, [&](int i, int j, int k) {
        has_passed |= !contains(inside.layout.box, i, j, k) && !is_marker(field.copy, i, j, k);
      });
      if (has_passed)
        problems += (problems.empty() ? "" : ", or ") + detail::missing_halo(field.original);
    }
    if (!problems.empty()) gate.fail(problems);
  }

 private:
  struct PaddedField {
    Use original;
    Use copy;
    halogen::detail::Memory memory;
  };

  static constexpr long kMaxGrowth = 8;
  static constexpr long kMaxFreePoints = 1L << 24;
  /// A quiet NaN. Arithmetic keeps its payload, and so do conversions between float and double.
  static constexpr std::uint32_t kFloatMarker = 0x7fd5'a5a5;
  static constexpr std::uint64_t kDoubleMarker = 0x7ffa'b4b4'a000'0000;

  static Use clip_to_bounds(Use use) {
    for (Box* box : {&use.read, &use.written}) *box = hull(intersection(*box, use.layout.box), {});
    return use;
  }

  static Use make_copy(Use use, const Box& box, halogen::detail::Memory& memory) {
    const halogen::detail::Padded padded(box, use.element_size);
    memory = halogen::detail::allocate(padded.bytes);
    use.data = memory.get() + padded.lead * use.element_size;
    use.layout = {box, padded.strides};
    return use;
  }

  static void write_marker(const Use& use, int i, int j, int k) {
    std::byte* element = use.pointer_to(i, j, k);
    if (use.element_size == 8) std::memcpy(element, &kDoubleMarker, 8);
    if (use.element_size == 4) std::memcpy(element, &kFloatMarker, 4);
    if (use.element_size == 1) *element = {};
  }

  static bool is_marker(const Use& use, int i, int j, int k) {
    const auto has_bits = [&](auto marker) {
      decltype(marker) bits = 0;
      std::memcpy(&bits, use.pointer_to(i, j, k), sizeof bits);
      return (bits ^ marker) << 1 == 0;
    };
    if (use.element_size == 1) return *use.pointer_to(i, j, k) == std::byte{};
    return use.element_size == 8 ? has_bits(kDoubleMarker) : has_bits(kFloatMarker);
  }

  const PaddedField* find_field(const Use& use) const {
    for (const PaddedField& field : fields_) {
      if (field.copy.data == use.data) return &field;
    }
    return nullptr;
  }

  CopyBox copy_box_;
  bool is_allowed_;
  std::vector<PaddedField> fields_;
};

}  // namespace halogen::rt
