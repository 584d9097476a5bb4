#ifndef BERTPREP_CC_CORE_UNIGRAM_LATTICE_H_
#define BERTPREP_CC_CORE_UNIGRAM_LATTICE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "cc/core/unigram/scored_trie.h"

namespace bertprep {

// Runs Viterbi's algorithm on many short words at once, with almost no branches
// that depend on the text. The words lie end to end, and no piece spans two of
// them, so one best path covers them all.
class Lattice {
 public:
  // The most letters (normalized characters) in a lattice.
  static constexpr int32_t kCapacity = 2048;

  // A piece of the best path.
  struct Piece {
    int32_t id;
    int32_t end;  // The index of the letter after the piece.
  };

  // The input buffer, for the caller to fill with up to kCapacity letters.
  // BestPath writes a terminator after them.
  Letter* letters() { return letters_.data(); }

  // Returns the best path through the first `size` letters, where `size` is at
  // most trie.max_letters(). Returns an empty path if a piece might be longer
  // than ScoredPiece::kMaxLetters.
  std::span<const Piece> BestPath(const ScoredTrie& trie, int32_t size);

 private:
  // How many trie searches (walkers) ahead the trie's nodes are prefetched.
  static constexpr int32_t kAhead = 16;
  // How many independent groups of words `Relax` interleaves.
  static constexpr int32_t kShares = 4;
  static_assert(kCapacity * (ScoredPiece::kMaxLetters + 1) <= UINT16_MAX);

  // A trie search for all the pieces that begin at one letter.
  struct Walker {
    // The node that the next letter leads to, valid if its parent is `parent`.
    uint32_t node;
    uint32_t parent;
    // The index in `cells_` for the next piece found. Modulo kCapacity, it is
    // the letter at which the search began.
    uint32_t cell;
  };
  using Walkers = std::array<Walker, kCapacity + kAhead>;

  int32_t StartWalkers(const ScoredTrie& trie, int32_t size);
  int32_t Step(const ScoredTrie& trie, int32_t depth, int32_t count);
  uint16_t* ListCells(int32_t begin, int32_t end, uint16_t* listed) const;
  void Relax(int32_t size);
  void RelaxEdge(uint32_t cell);
  std::span<const Piece> TraceBack(int32_t size);

  std::array<Letter, kCapacity + 1> letters_;
  // Double buffer: the trie searches at even and at odd depths of the trie.
  std::array<Walkers, 2> walkers_;
  // The ScoredPiece of the k-th piece that begins at letter i is at `k *
  // kCapacity + i`.
  std::array<int64_t, size_t{kCapacity} * ScoredPiece::kMaxLetters> cells_;
  // For each letter, the index in `cells_` after its last piece.
  std::array<uint16_t, kCapacity> free_cells_;
  std::array<uint16_t, size_t{kCapacity} * ScoredPiece::kMaxLetters>
      listed_cells_;
  // For each position, a ScoredPiece with the score of the best path that ends
  // there, and the length and id of that path's last piece.
  std::array<int64_t, kCapacity + 1> best_;
  std::array<Piece, kCapacity> path_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_UNIGRAM_LATTICE_H_
