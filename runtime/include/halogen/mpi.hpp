// Running stencils on several ranks. Link your MPI; generated code itself needs none.
#pragma once

#include <mpi.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#include <array>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "halogen/boundary.hpp"
#include "halogen/halogen.hpp"
#include "halogen/kernel/boxes.hpp"
#include "halogen/mpi/link.hpp"

namespace halogen {

/// What a Decomposition would otherwise choose.
struct DecompositionOptions {
  std::array<int, 2> ranks{};              ///< Along i and j. 0 leaves it open.
  std::array<std::vector<int>, 2> widths;  ///< Of each block along i and j.
  /// Whether MPI takes device memory. By default, as Open MPI says, and otherwise not.
  std::optional<bool> cuda_aware;
};

/// Cuts a domain along i and j into one block for each rank. All ranks make it together.
class Decomposition : private rt::Partition {
 public:
  Decomposition(MPI_Comm communicator, Box domain, const DecompositionOptions& options = {})
      : Partition(domain), link_(detail::Link::open(communicator)) {
    const std::array<int, 2> grid = choose_grid(options);
    for (const int axis : {0, 1}) {
      const auto n = static_cast<std::size_t>(axis);
      cuts[n] = cut(axis, grid[n], options.widths[n]);
    }
    seat = seat_of(rank());
    for (const rt::Seat& other : neighbourhood()) {
      if (other != seat) link_->neighbours.push_back(rank_at(other));
    }
    takes_device_memory = options.cuda_aware.value_or(is_cuda_aware());
    check_agreement();
  }
  ~Decomposition() override { link_->leave(); }
  Decomposition(const Decomposition&) = delete;
  Decomposition& operator=(const Decomposition&) = delete;

  /// What to pass to a stencil.
  Domain domain() { return link_->size() > 1 ? Domain(*this) : Domain(whole); }
  /// This rank's points, in the indices of the whole. Its fields hold these and a halo.
  Box block() const { return Partition::block(seat); }
  int rank() const { return link_->rank(); }
  std::array<int, 2> ranks() const { return {count(0), count(1)}; }
  const Traffic& sent() const { return traffic; }

  /// Prints the message, and ends all ranks.
  [[noreturn]] void abort(const char* message) const override { link_->abort(message); }

  /// Collects the blocks of a field in host memory on rank 0, which alone uses `all`.
  template <class T, class U>
  void gather(Field<T> all, Field<U> own) {
    static_assert(std::is_same_v<const T, const U>, "gather takes fields of one type");
    if (!rt::covers(own.box(), block()) || (rank() == 0 && !rt::covers(all.box(), whole)))
      abort("gather needs a field that holds the block, and on rank 0 one that holds the domain");
    // A rank that has left tells only its neighbours unasked.
    Totals nothing;
    combine(nothing);
    for (int from = rank(); from < (rank() == 0 ? link_->size() : rank() + 1); ++from) {
      const Box box = Partition::block(seat_of(from));
      const long bytes = detail::round_up(box.size() * long{sizeof(T)}, 8);
      const detail::Memory memory = detail::allocate(bytes);
      const Field<T> image(reinterpret_cast<T*>(memory.get()), box);
      if (from == rank())
        for_each(box, [&](int i, int j, int k) { image(i, j, k) = own(i, j, k); });
      if (rank() > 0) start({{0, memory.get(), bytes}}, {});
      if (from != rank()) start({}, {{from, memory.get(), bytes}});
      finish();
      if (rank() == 0) for_each(box, [&](int i, int j, int k) { all(i, j, k) = image(i, j, k); });
    }
  }

 private:
  void start(const std::vector<rt::Message>& sends,
             const std::vector<rt::Message>& receives) override {
    link_->start(sends, receives);
  }
  void poll() override { link_->poll(); }
  void finish() override { link_->finish(); }
  void combine(Totals& totals) override { link_->combine(totals); }

  static bool is_cuda_aware() {
#ifdef OMPI_HAVE_MPI_EXT_CUDA
    return MPIX_Query_cuda_support() == 1;
#else
    return false;
#endif
  }

  /// The grid whose largest block is least work, with its halo. Short rows count extra.
  std::array<int, 2> choose_grid(const DecompositionOptions& options) const {
    constexpr int kCutCosts[] = {32, 6};  // In points.
    const int size = link_->size();
    std::array<int, 2> best{};
    long least = 0;
    for (int along_i = 1; along_i <= size; ++along_i) {
      const std::array<int, 2> grid = {along_i, size / along_i};
      long work = size % along_i == 0 ? 1 : 0;
      for (const std::size_t n : {0U, 1U}) {
        const int length = whole[static_cast<int>(n)].size();
        const auto listed = static_cast<int>(options.widths[n].size());
        if (grid[n] > length || (options.ranks[n] != 0 && options.ranks[n] != grid[n]) ||
            (listed != 0 && listed != grid[n]))
          work = 0;
        work *= detail::divide_up(length, grid[n]) + (grid[n] > 1 ? kCutCosts[n] : 0);
      }
      if (work == 0 || (least > 0 && work >= least)) continue;
      least = work;
      best = grid;
    }
    if (least > 0) return best;
    link_->abort(
        std::to_string(whole.i.size()) + " by " + std::to_string(whole.j.size()) +
        " columns cannot be cut into " + std::to_string(size) + " blocks" +
        (options.ranks == std::array{0, 0} && options.widths[0].empty() && options.widths[1].empty()
             ? ""
             : " in the way that the options ask for"));
  }

  std::vector<int> cut(int axis, int blocks, const std::vector<int>& widths) const {
    std::vector<int> ends = {whole[axis].lo};
    for (int n = 0; n < blocks && widths.empty(); ++n)
      ends.push_back(detail::part(whole[axis], n, blocks).hi);
    if (widths.empty()) return ends;
    if (*std::min_element(widths.begin(), widths.end()) < 1 ||
        std::accumulate(widths.begin(), widths.end(), 0L) != whole[axis].size())
      link_->abort(std::string("the widths of the blocks along ") + "ij"[axis] +
                   " must be positive, and add up to " + std::to_string(whole[axis].size()));
    for (const int width : widths) ends.push_back(ends.back() + width);
    return ends;
  }

  void check_agreement() {
    unsigned hash = 0;
    for (const auto& numbers : {cuts[0], cuts[1], {count(0), whole.k.lo, whole.k.hi}}) {
      for (const int number : numbers) hash = hash * 1000003 + static_cast<unsigned>(number);
    }
    Totals hashes;
    hashes.add(hash);
    combine(hashes);
    if (hashes.min() != hashes.max())
      abort("the ranks give their Decomposition different domains or options");
  }

  std::shared_ptr<detail::Link> link_;
};

}  // namespace halogen
