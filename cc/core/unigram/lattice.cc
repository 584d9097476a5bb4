#include "cc/core/unigram/lattice.h"

#include <algorithm>
#include <cstring>

namespace bertprep {

std::span<const Lattice::Piece> Lattice::BestPath(const RankedTrie& trie,
                                                  int32_t size) {
  letters_[size] = {};
  int32_t count = StartWalkers(trie, size);
  for (int32_t depth = 1; count > 0; ++depth) {
    if (depth == Rank::kMaxLetters) return {};
    count = Step(trie, depth, count);
  }
  Relax(size);
  return TraceBack(size);
}

// Every letter is a piece, if only an unknown one. Returns how many may begin a
// longer piece.
[[gnu::noinline]] int32_t Lattice::StartWalkers(const RankedTrie& trie,
                                                int32_t size) {
  const RankedTrie::Node* const nodes = trie.nodes();
  Walker* walker = walkers_[1].data();
  for (int32_t i = 0; i < size; ++i) {
    const Symbol symbol = letters_[i].symbol;
    const RankedTrie::Node node = nodes[symbol];
    const Letter next = letters_[i + 1];
    const uint32_t cell = kCapacity + i;
    cells_[i] = node.rank;
    free_cells_[i] = cell;
    *walker = {node.base() + next.symbol, symbol, cell};
    walker += static_cast<int>(node.MayGoOn(next));
  }
  return static_cast<int32_t>(walker - walkers_[1].data());
}

// Takes each walker over its letter number `depth`, and returns how many go on.
// No step waits for another, so their cache misses overlap.
[[gnu::noinline]] int32_t Lattice::Step(const RankedTrie& trie, int32_t depth,
                                        int32_t count) {
  const RankedTrie::Node* const nodes = trie.nodes();
  const Letter* const next_letters = &letters_[depth + 1];
  const Walker* const walkers = walkers_[depth % 2].data();
  Walker* const first_kept = walkers_[1 - depth % 2].data();
  Walker* kept = first_kept;
  for (int32_t i = 0; i < count; ++i) {
    __builtin_prefetch(&nodes[walkers[i + kAhead].node]);
    const Walker walker = walkers[i];
    const RankedTrie::Node node = nodes[walker.node];
    const uint32_t start = walker.cell % kCapacity;
    const Letter next = next_letters[start];
    const auto is_child = static_cast<uint32_t>(node.parent() == walker.parent);
    const auto is_piece = static_cast<uint32_t>(node.rank != Rank::kNone);
    const uint32_t cell = walker.cell + (is_child & is_piece) * kCapacity;
    cells_[walker.cell] = node.rank;
    free_cells_[start] = cell;
    *kept = {node.base() + next.symbol, walker.node, cell};
    kept += is_child & static_cast<uint32_t>(node.MayGoOn(next));
  }
  return static_cast<int32_t>(kept - first_kept);
}

// Lists the cells of the pieces that start from `begin` to `end`, in the order
// of their starts. Returns the end of the list.
[[gnu::noinline]] uint16_t* Lattice::ListCells(int32_t begin, int32_t end,
                                               uint16_t* listed) const {
  using Cells [[gnu::vector_size(16)]] = uint16_t;
  static_assert(2 * sizeof(Cells) == Rank::kMaxLetters * sizeof(uint16_t));
  Cells front =
      Cells{0, 1, 2, 3, 4, 5, 6, 7} * kCapacity + static_cast<uint16_t>(begin);
  Cells back = front + 8 * kCapacity;
  for (int32_t i = begin; i < end; ++i) {
    std::memcpy(listed, &front, sizeof front);
    std::memcpy(listed + 8, &back, sizeof back);
    listed += free_cells_[i] / kCapacity;
    front += 1;
    back += 1;
  }
  return listed;
}

// Each offer waits for the one before it. So the words are dealt into a few
// shares, whose scores count from 0, and the shares take turns.
[[gnu::noinline]] void Lattice::Relax(int32_t size) {
  std::fill_n(best_.begin(), size + 1, INT64_MIN);
  std::array<std::span<const uint16_t>, kLanes> shares;
  uint16_t* listed = listed_cells_.data();
  for (int32_t share = 0, begin = 0; begin < size; ++share) {
    int32_t end = std::max(begin + 1, size * (share + 1) / kLanes);
    while (letters_[end].bit != 0) ++end;
    // The best path to `begin` belongs to the share before.
    for (uint32_t cell = begin; cell < free_cells_[begin]; cell += kCapacity) {
      best_[begin + Rank::Letters(cells_[cell])] = cells_[cell];
    }
    shares[share] = {listed, ListCells(begin + 1, end, listed)};
    listed += shares[share].size();
    begin = end;
  }
  const size_t common =
      std::ranges::min(shares, {}, &std::span<const uint16_t>::size).size();
  for (size_t i = 0; i < common; ++i) {
    for (const auto share : shares) Offer(share[i]);
  }
  for (const auto share : shares) {
    for (const uint16_t cell : share.subspan(common)) Offer(cell);
  }
}

// Lengthens the best path to a piece's start by that piece.
inline void Lattice::Offer(uint32_t cell) {
  const int64_t rank = cells_[cell];
  int64_t* const at_start = &best_[cell % kCapacity];
  int64_t& at_end = at_start[Rank::Letters(rank)];
  at_end = std::max(at_end, Rank::ScoreAlone(*at_start) + rank);
}

[[gnu::noinline]] std::span<const Lattice::Piece> Lattice::TraceBack(
    int32_t size) {
  Piece* const last = path_.data() + kCapacity;
  Piece* first = last;
  for (int32_t end = size; end > 0; end -= Rank::Letters(best_[end])) {
    *--first = {Rank::Id(best_[end]), end};
  }
  return {first, last};
}

}  // namespace bertprep
