#include "validate/recording.hpp"

#include <algorithm>
#include <cstring>

#include "support/error.hpp"

namespace halogen::validate {
namespace {

class Inspector : public rt::Monitor {
 public:
  bool enter(rt::Uses all) override {
    for (const rt::Use* use : all) {
      if (use->data != nullptr && !use->touched().empty()) uses.push_back(*use);
    }
    return true;
  }
  void fall_back(const char* reason) override { fallback = reason; }
  bool holds_back() override { return can_run = true; }

  std::vector<rt::Use> uses;
  std::string fallback;
  bool can_run = false;
};

class Waiter : public rt::Monitor {
  bool waits() const override { return true; }
};

std::byte* at(std::intptr_t address) {
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

Signature::Signature(const char* description) {
  const nlohmann::json json = nlohmann::json::parse(description);
  file = json["file"];
  exact = json["exact"];
  uses_float = json["float"];
  has_branches = json["branches"];
  for (const nlohmann::json& entry : json["parameters"]) {
    Parameter& parameter = parameters.emplace_back();
    parameter = {
        entry[0], std::ranges::find(kTypes, entry[1].get<std::string>(), &TypeInfo::name)->type,
        entry[2], entry[3],
        {},       entry[5]};
    for (const char axis : entry[4].get<std::string>()) parameter.axes.push_back(axis - 'i');
  }
}

std::intptr_t Recording::Argument::pointer() const { return std::bit_cast<std::intptr_t>(slot); }

bool Recording::Argument::is_written() const {
  return std::ranges::any_of(uses, [](const rt::Use& use) { return !use.written.empty(); });
}

View Recording::Argument::view(const rt::Use& use, std::intptr_t shift) const {
  const Box box = use.touched();
  return {parameter->type,
          at(use.address_of(box.i.lo, box.j.lo, box.k.lo) + shift),
          {box, use.layout.strides}};
}

Outcome Recording::Argument::outcome(const rt::Use& use) const {
  return {view(use, before), view(use, working), view(use, 0), use.written, false};
}

Point Recording::Argument::numbered(const rt::Use& use, const Point& point) const {
  if (!is_raw()) return point;
  return {static_cast<int>((use.address_of(point[0], point[1], point[2]) - pointer()) /
                           use.element_size)};
}

Recording::Recording(const Signature& signature, const rt::Call& call) : signature_(signature) {
  Inspector inspector;
  call.run(call.arguments, inspector);
  can_run_ = inspector.can_run;
  fallback_ = inspector.fallback;
  if (!can_run_ && fallback_.empty()) return;
  for (const Signature::Parameter& parameter : signature.parameters) {
    void* const slot = call.arguments[arguments_.size()];
    Argument& argument = arguments_.emplace_back(Argument{&parameter, {}});
    std::memcpy(argument.slot.data(), slot,
                parameter.kind == "value" ? info(parameter.type).bytes : sizeof(void*));
    if (parameter.kind == "layout")
      arguments_.end()[-2].layout = **static_cast<const Layout**>(slot);
    if (parameter.kind == "layout" || parameter.kind == "value") continue;
    for (const rt::Use& use : inspector.uses) {
      if (use.name != parameter.kernel_name) continue;
      const rt::detail::Span span(use);
      argument.first = argument.uses.empty() ? span.first : std::min(argument.first, span.first);
      argument.end = std::max(argument.end, span.end);
      argument.uses.push_back(use);
      bytes_ += use.touched().size() * use.element_size;
    }
  }
  copy();
}

void Recording::copy() {
  // Arrays that share memory still do in the copy, and each keeps its place within a page.
  struct Block {
    std::intptr_t first;
    std::intptr_t end;
    std::vector<Argument*> arguments;
  };
  std::vector<Argument*> sorted;
  for (Argument& argument : arguments_) {
    if (!argument.uses.empty()) sorted.push_back(&argument);
  }
  std::ranges::sort(sorted, {}, &Argument::first);
  std::vector<Block> blocks;
  for (Argument* argument : sorted) {
    if (blocks.empty() || argument->first >= blocks.back().end)
      blocks.push_back({argument->first - argument->first % detail::kPage, 0, {}});
    blocks.back().end = std::max(blocks.back().end, argument->end);
    blocks.back().arguments.push_back(argument);
  }
  const auto length = [](const Block& block) {
    return detail::round_up(block.end - block.first, detail::kPage);
  };
  std::intptr_t total = detail::kPage;
  for (const Block& block : blocks) total += 2 * length(block);
  // Pages between the rows that the call touches stay unused, and cost nothing.
  memory_.reset(static_cast<std::byte*>(std::malloc(total)));
  if (!memory_) throw std::bad_alloc();
  std::intptr_t next =
      detail::round_up(reinterpret_cast<std::intptr_t>(memory_.get()), detail::kPage);
  for (const Block& block : blocks) {
    const bool is_written = std::ranges::any_of(block.arguments, &Argument::is_written);
    for (Argument* argument : block.arguments) {
      argument->working = next - block.first;
      argument->before = is_written ? argument->working + length(block) : 0;
      for (const rt::Use& use : argument->uses) {
        argument->view(use, argument->working).copy_from(argument->view(use, 0));
        if (is_written) argument->view(use, argument->before).copy_from(argument->view(use, 0));
      }
    }
    next += 2 * length(block);
  }
}

void Recording::run_generated(const rt::Call& call) const {
  std::vector<void*> slots(call.arguments, call.arguments + arguments_.size());
  std::vector<std::byte*> pointers(arguments_.size());
  for (std::size_t n = 0; n < arguments_.size(); ++n) {
    if (arguments_[n].uses.empty()) continue;
    pointers[n] = at(arguments_[n].pointer() + arguments_[n].working);
    slots[n] = static_cast<void*>(&pointers[n]);
  }
  Waiter waiter;
  if (!call.run(slots.data(), waiter))
    throw Error("{} did not run on a copy of its data", call.function);
}

Rules Recording::rules_for(const Argument& argument, const Limits& limits) const {
  return {
      limits.of(argument.parameter->name, limits.general(signature_.exact, signature_.uses_float))};
}

std::vector<Finding> Recording::compare(const Limits& limits, bool draws) const {
  std::vector<Finding> findings;
  for (const Argument& argument : arguments_) {
    const Signature::Parameter& parameter = *argument.parameter;
    if (parameter.scratch || limits.skips(parameter.name)) continue;
    Rules rules = rules_for(argument, limits);
    rules.draws = draws;
    Finding finding{parameter.name, "source", parameter.axes, rules.tolerance};
    for (const rt::Use& use : argument.uses) {
      const Outcome outcome = argument.outcome(use);
      // An input changes only if it is an output too, under another name.
      if (use.written.empty() && (argument.before != 0 || outcome.result.equals(outcome.expected)))
        continue;
      Comparison part = validate::compare(outcome, rules);
      const Point worst =
          argument.numbered(use, {static_cast<int>(part.worst[0]), static_cast<int>(part.worst[1]),
                                  static_cast<int>(part.worst[2])});
      part.worst = {worst[0], worst[1], worst[2]};
      finding.comparison.absorb(part);
    }
    if (argument.is_written() || !finding.comparison.passed())
      findings.push_back(std::move(finding));
  }
  return findings;
}

Snapshot::Item Recording::item_of(const Argument& argument) const {
  const Signature::Parameter& parameter = *argument.parameter;
  const int size = info(parameter.type).bytes;
  Snapshot::Item item{parameter.name, parameter.kernel_name, parameter.type,
                      parameter.axes, argument.is_raw(),     parameter.scratch};
  if (parameter.kind == "value") {
    item.box = Box{1};
    item.before.resize(size);
    std::memcpy(item.before.data(), argument.slot.data(), size);
    return item;
  }
  item.address = argument.pointer();
  item.layout = argument.layout;
  if (argument.uses.empty()) return item;
  const std::intptr_t first = argument.first - item.address;
  const std::intptr_t end = argument.end - item.address;
  if (item.raw && std::max(-first, end) / size >= 1 << 30)
    throw Error("'{}' reaches too far to be captured", item.name);
  item.box = item.raw ? Box{{static_cast<int>(first / size), static_cast<int>(end / size)}}
                      : argument.uses[0].touched();
  const auto gather = [&](std::intptr_t shift) {
    Snapshot::Bytes bytes;
    bytes.resize(item.box.size() * size);
    if (!item.raw) return item.view(bytes).copy_from(argument.view(argument.uses[0], shift)), bytes;
    // Between the rows of one array may lie those of another.
    std::memcpy(bytes.data(), at(argument.first), bytes.size());
    const std::intptr_t place = reinterpret_cast<std::intptr_t>(bytes.data()) - argument.first;
    for (const Argument& other : arguments_) {
      for (const rt::Use& use : other.uses) {
        if (other.working != argument.working) break;
        const View from = other.view(use, shift);
        const View to = other.view(use, place);
        for_each(use.touched(), [&](int i, int j, int k) {
          const std::intptr_t address = use.address_of(i, j, k);
          if (address >= argument.first && address + use.element_size <= argument.end)
            std::memcpy(to.address({i, j, k}), from.address({i, j, k}), use.element_size);
        });
      }
    }
    return bytes;
  };
  item.before = gather(argument.before);
  if (!argument.is_written() || item.scratch) return item;
  item.expected = gather(0);
  if (can_run_) item.result = gather(argument.working);
  return item;
}

Snapshot Recording::snapshot(const Limits& limits) const {
  Snapshot snapshot{.file = signature_.file, .fallback = fallback_};
  for (const Argument& argument : arguments_) {
    if (argument.parameter->kind == "layout") continue;
    Snapshot::Item& item = snapshot.items.emplace_back(item_of(argument));
    const Rules rules = rules_for(argument, limits);
    for (const rt::Use& use : argument.uses) {
      if (item.result.empty() || use.written.empty() || limits.skips(item.name) ||
          validate::compare(argument.outcome(use), rules).passed())
        continue;
      for (Sample& point : sample(argument.outcome(use), rules)) {
        point.point = argument.numbered(use, point.point);
        item.samples.push_back(point);
      }
    }
  }
  return snapshot;
}

}  // namespace halogen::validate
