#include "cc/core/unigram/lattice.h"

#include <algorithm>
#include <cstring>

namespace bertprep {

std::span<const Lattice::Piece> Lattice::BestPath(const ScoredTrie& trie,
                                                  int32_t size) {
  letters_[size] = {};
  int32_t count = StartWalkers(trie, size);
  for (int32_t depth = 1; count > 0; ++depth) {
    if (depth == ScoredPiece::kMaxLetters) return {};
    count = Step(trie, depth, count);
  }
  Relax(size);
  return TraceBack(size);
}

// Records each letter as a piece of length 1, known or not, and starts a trie
// search (walker) at each that might begin a longer piece. Returns the number
// of walkers.
[[gnu::noinline]] int32_t Lattice::StartWalkers(const ScoredTrie& trie,
                                                int32_t size) {
  const ScoredTrie::Node* const nodes = trie.nodes();
  Walker* walker = walkers_[1].data();
  for (int32_t i = 0; i < size; ++i) {
    const Symbol symbol = letters_[i].symbol;
    const ScoredTrie::Node node = nodes[symbol];
    const Letter next = letters_[i + 1];
    const uint32_t cell = kCapacity + i;
    cells_[i] = node.scored;
    free_cells_[i] = cell;
    *walker = {node.base() + next.symbol, symbol, cell};
    walker += static_cast<int>(node.MayGoOn(next));
  }
  return static_cast<int32_t>(walker - walkers_[1].data());
}

// Advances each trie search (walker) over the letter that lies `depth` letters
// after its start, and returns how many can continue. The steps are
// independent, so their cache misses overlap.
[[gnu::noinline]] int32_t Lattice::Step(const ScoredTrie& trie, int32_t depth,
                                        int32_t count) {
  const ScoredTrie::Node* const nodes = trie.nodes();
  const Letter* const next_letters = &letters_[depth + 1];
  const Walker* const walkers = walkers_[depth % 2].data();
  Walker* const first_kept = walkers_[1 - depth % 2].data();
  Walker* kept = first_kept;
  for (int32_t i = 0; i < count; ++i) {
    __builtin_prefetch(&nodes[walkers[i + kAhead].node]);
    const Walker walker = walkers[i];
    const ScoredTrie::Node node = nodes[walker.node];
    const uint32_t start = walker.cell % kCapacity;
    const Letter next = next_letters[start];
    const auto is_child = static_cast<uint32_t>(node.parent() == walker.parent);
    const auto is_piece =
        static_cast<uint32_t>(node.scored != ScoredPiece::kNone);
    const uint32_t cell = walker.cell + (is_child & is_piece) * kCapacity;
    cells_[walker.cell] = node.scored;
    free_cells_[start] = cell;
    *kept = {node.base() + next.symbol, walker.node, cell};
    kept += is_child & static_cast<uint32_t>(node.MayGoOn(next));
  }
  return static_cast<int32_t>(kept - first_kept);
}

// Writes to `listed` the index in `cells_` of each piece that starts at a
// letter in [begin, end), in order of start. Returns the end of the list.
[[gnu::noinline]] uint16_t* Lattice::ListCells(int32_t begin, int32_t end,
                                               uint16_t* listed) const {
  using Cells [[gnu::vector_size(16)]] = uint16_t;
  static_assert(2 * sizeof(Cells) ==
                ScoredPiece::kMaxLetters * sizeof(uint16_t));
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

// Viterbi's forward pass. Each relaxation depends on the one before it, so the
// words are divided into a few groups (shares) whose relaxations are
// interleaved to hide that latency. Each share's scores start from 0.
[[gnu::noinline]] void Lattice::Relax(int32_t size) {
  std::fill_n(best_.begin(), size + 1, INT64_MIN);
  std::array<std::span<const uint16_t>, kShares> shares;
  uint16_t* listed = listed_cells_.data();
  for (int32_t share = 0, begin = 0; begin < size; ++share) {
    int32_t end = std::max(begin + 1, size * (share + 1) / kShares);
    while (letters_[end].bit != 0) ++end;
    // Seed the share's first pieces directly, since best_[begin] belongs to the
    // previous share.
    for (uint32_t cell = begin; cell < free_cells_[begin]; cell += kCapacity) {
      best_[begin + ScoredPiece::Letters(cells_[cell])] = cells_[cell];
    }
    shares[share] = {listed, ListCells(begin + 1, end, listed)};
    listed += shares[share].size();
    begin = end;
  }
  const size_t common =
      std::ranges::min(shares, {}, &std::span<const uint16_t>::size).size();
  for (size_t i = 0; i < common; ++i) {
    for (const auto share : shares) RelaxEdge(share[i]);
  }
  for (const auto share : shares) {
    for (const uint16_t cell : share.subspan(common)) RelaxEdge(cell);
  }
}

// Relaxes one edge: extends the best path to a piece's start by that piece, and
// keeps the result if it is the best path to the piece's end.
inline void Lattice::RelaxEdge(uint32_t cell) {
  const int64_t scored = cells_[cell];
  int64_t* const at_start = &best_[cell % kCapacity];
  int64_t& at_end = at_start[ScoredPiece::Letters(scored)];
  at_end = std::max(at_end, ScoredPiece::ScoreAlone(*at_start) + scored);
}

[[gnu::noinline]] std::span<const Lattice::Piece> Lattice::TraceBack(
    int32_t size) {
  Piece* const last = path_.data() + kCapacity;
  Piece* first = last;
  for (int32_t end = size; end > 0; end -= ScoredPiece::Letters(best_[end])) {
    *--first = {ScoredPiece::Id(best_[end]), end};
  }
  return {first, last};
}

}  // namespace bertprep
