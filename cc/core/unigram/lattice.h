#ifndef BERTPREP_CC_CORE_UNIGRAM_LATTICE_H_
#define BERTPREP_CC_CORE_UNIGRAM_LATTICE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "cc/core/unigram/ranked_trie.h"

namespace bertprep {

// Finds the best paths through many short words at once, with no branch that
// depends on the text. The words lie end to end, and no piece crosses from one
// to the next, so they have one path and one running score.
class Lattice {
 public:
  static constexpr int32_t kCapacity = 2048;  // In characters.

  // A piece of the best path.
  struct Piece {
    int32_t id;
    int32_t end;  // Among the letters.
  };

  // Room for kCapacity letters, and one more that this class writes.
  Letter* letters() { return letters_.data(); }

  // The best path through the first `size` letters, which must not be more than
  // the trie's max_letters(). It is empty if a piece may be too long to rank.
  std::span<const Piece> BestPath(const RankedTrie& trie, int32_t size);

 private:
  static constexpr int32_t kAhead = 16;  // How far prefetching looks.
  static constexpr int32_t kLanes = 4;
  static_assert(kCapacity * (Rank::kMaxLetters + 1) <= UINT16_MAX);

  // A search for the pieces that begin at one letter.
  struct Walker {
    uint32_t node;  // Where its next letter leads, if that is `parent`'s child.
    uint32_t parent;
    uint32_t cell;  // For its next piece. Modulo kCapacity, it is that letter.
  };
  using Walkers = std::array<Walker, kCapacity + kAhead>;

  int32_t StartWalkers(const RankedTrie& trie, int32_t size);
  int32_t Step(const RankedTrie& trie, int32_t depth, int32_t count);
  uint16_t* ListCells(int32_t begin, int32_t end, uint16_t* listed) const;
  void Relax(int32_t size);
  void Offer(uint32_t cell);
  std::span<const Piece> TraceBack(int32_t size);

  std::array<Letter, kCapacity + 1> letters_;
  std::array<Walkers, 2> walkers_;  // Those of even and of odd depths.
  // The k-th piece that begins at a letter is at k * kCapacity + that letter.
  std::array<int64_t, size_t{kCapacity} * Rank::kMaxLetters> cells_;
  std::array<uint16_t, kCapacity> free_cells_;  // After each letter's last.
  std::array<uint16_t, size_t{kCapacity} * Rank::kMaxLetters> listed_cells_;
  // The score of the best path to each place, with the path's last piece.
  std::array<int64_t, kCapacity + 1> best_;
  std::array<Piece, kCapacity> path_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_UNIGRAM_LATTICE_H_
