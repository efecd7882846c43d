// One round of messages, with at most one to each neighbour.
#pragma once

#include <vector>

#include "halogen/kernel/ghosts.hpp"
#include "halogen/storage.hpp"

namespace halogen::rt {

template <class Memory>
class Exchange {
 public:
  explicit Exchange(Partition& partition)
      : partition_(partition), seats_(partition.neighbourhood()) {
    for (auto* lists : {&outgoing_, &incoming_}) lists->resize(seats_.size());
  }

  /// Ranks are numbered as in Partition::neighbourhood, so this one is 0.
  void add(std::size_t to, std::size_t from, const Use& field, const Slab& slab) {
    if (to == 0 && from == 0) {
      local_.push_back(move_of(field, field, slab));
    } else if (to == 0) {
      incoming_[from].push_back({&field, slab});
    } else if (from == 0) {
      outgoing_[to].push_back({&field, slab});
    }
  }

  /// Afterwards only the elements that other ranks send are still to come.
  void start() {
    sent_bytes_ = bytes_of(outgoing_);
    received_bytes_ = bytes_of(incoming_);
    if (sent_bytes_ + received_bytes_ > 0) post();
    if (!local_.empty()) Memory::run(local_);
  }

  void finish() {
    if (sent_bytes_ + received_bytes_ == 0) return;
    partition_.finish();
    if constexpr (Memory::kIsDevice) {
      if (wire_ != packed_)
        Memory::copy(packed_ + sent_bytes_, wire_ + sent_bytes_, received_bytes_);
    }
    if (!unpacking_.empty()) Memory::run(unpacking_);
  }

 private:
  struct Piece {
    const Use* field;
    Slab slab;

    long bytes() const {
      return halogen::detail::round_up(slab.box.size() * field->element_size, 8);
    }
  };
  using Lists = std::vector<std::vector<Piece>>;

  static long bytes_of(const Lists& lists) {
    long bytes = 0;
    for (const std::vector<Piece>& pieces : lists) {
      for (const Piece& piece : pieces) bytes += piece.bytes();
    }
    return bytes;
  }

  template <class Allocate>
  static std::byte* reserve(Partition::Buffer& buffer, long bytes, const Allocate& allocate) {
    if (buffer.bytes < bytes) buffer = {allocate(bytes), bytes};
    return buffer.memory.get();
  }

  void reserve_buffers() {
    const long bytes = sent_bytes_ + received_bytes_;
    if constexpr (Memory::kIsDevice) {
      // An earlier round may still be unpacking.
      Memory::wait();
      wire_ = packed_ = reserve(partition_.device_buffer, bytes, Memory::allocate);
      if (partition_.takes_device_memory) return;
    }
    wire_ = reserve(partition_.host_buffer, bytes, halogen::detail::allocate);
    if (!Memory::kIsDevice) packed_ = wire_;
  }

  /// Gives each piece its place in a message, from `offset` on.
  template <class Action>
  std::vector<Message> lay_out(const Lists& lists, long offset, const Action& action) const {
    std::vector<Message> messages;
    for (std::size_t rank = 0; rank < lists.size(); ++rank) {
      const long first = offset;
      for (const Piece& piece : lists[rank]) {
        Use image = *piece.field;
        image.data = packed_ + offset;
        image.layout = Field<std::byte>(nullptr, piece.slab.box).layout();
        action(piece, image);
        offset += piece.bytes();
      }
      if (offset > first)
        messages.push_back({partition_.rank_at(seats_[rank]), wire_ + first, offset - first});
    }
    return messages;
  }

  void post() {
    reserve_buffers();
    std::vector<Move> packing;
    const auto sends = lay_out(outgoing_, 0, [&](const Piece& piece, const Use& image) {
      packing.push_back(move_of(image, *piece.field, piece.slab));
    });
    const auto receives =
        lay_out(incoming_, sent_bytes_, [&](const Piece& piece, const Use& image) {
          unpacking_.push_back(move_of(*piece.field, image, {piece.slab.box, {}, {}}));
        });
    if (!packing.empty()) Memory::run(packing);
    if constexpr (Memory::kIsDevice) {
      if (wire_ != packed_) Memory::copy(wire_, packed_, sent_bytes_);
      Memory::wait();
    }
    partition_.start(sends, receives);
    ++partition_.traffic.exchanges;
    partition_.traffic.messages += static_cast<long>(sends.size());
    partition_.traffic.bytes += sent_bytes_;
  }

  Partition& partition_;
  std::vector<Seat> seats_;
  Lists outgoing_;
  Lists incoming_;
  std::vector<Move> local_;
  std::vector<Move> unpacking_;
  long sent_bytes_ = 0;
  long received_bytes_ = 0;
  std::byte* packed_ = nullptr;  ///< What is sent, and then what is received, as moves reach it.
  std::byte* wire_ = nullptr;    ///< The same, as MPI does.
};

}  // namespace halogen::rt
