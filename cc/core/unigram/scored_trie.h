#ifndef BERTPREP_CC_CORE_UNIGRAM_SCORED_TRIE_H_
#define BERTPREP_CC_CORE_UNIGRAM_SCORED_TRIE_H_

#include <cstddef>
#include <cstdint>

#include "cc/core/base/zeroed_array.h"
#include "cc/core/unigram/piece_table.h"

namespace bertprep {

// Packs a piece's score, length and id into one int64, from the high bits down.
// Of two paths to one position, the greater value has the better score, or on a
// tie the longer last piece. So one `max` makes Viterbi's whole choice.
//
// SentencePiece's scores are floats of a narrow range, and so whole multiples
// of a small power of two. Their sums as integers equal the reference's sums as
// doubles.
struct ScoredPiece {
  static constexpr int kIdBits = 20;
  static constexpr int kScoreShift = kIdBits + 4;
  static constexpr int32_t kMaxLetters = 1 << (kScoreShift - kIdBits);
  // The id that stands for a character with no piece.
  static constexpr int32_t kUnknownLetter = (1 << kIdBits) - 1;
  // The value of a trie node at which no piece ends. No real piece packs to
  // this value.
  static constexpr int64_t kNone = 0xFFFFFF;

  static int64_t Of(int64_t score, int32_t letters, int32_t id) {
    return score << kScoreShift | (letters - 1) << kIdBits | id;
  }
  static int64_t ScoreAlone(int64_t scored) {
    return scored >> kScoreShift << kScoreShift;
  }
  static int32_t Letters(int64_t scored) {
    return static_cast<int32_t>(scored >> kIdBits & (kMaxLetters - 1)) + 1;
  }
  static int32_t Id(int64_t scored) {
    return static_cast<int32_t>(scored & kUnknownLetter);
  }
};

// A normalized character, in the form that the lattice reads.
struct Letter {
  Symbol symbol = kNoSymbol;
  // BitOf(symbol), to test against a node's filter of children, or 0 if no
  // piece can extend into this letter.
  uint16_t bit = 0;
  // `leads` and `follows` are bit masks of how the character might interact
  // with the next and the previous one in normalization. They have the bits of
  // Steps::Expansion, plus LetterTable::kUnusual.
  uint8_t leads = 0;
  uint8_t follows = 0;

  static uint16_t BitOf(Symbol symbol) { return 1U << symbol % 16; }
};

// A copy of the pieces' Trie in which one 16-byte node holds all that the
// lattice needs: its links, and the score, length and id of its piece.
class ScoredTrie {
 public:
  struct alignas(16) Node {
    static constexpr int kIndexBits = 24;

    int64_t scored;
    // From the high bits down: the base, the parent, and a 16-bit filter of the
    // children's letters.
    uint64_t links;

    uint32_t base() const { return links >> (16 + kIndexBits); }
    uint32_t parent() const { return links >> 16 & ((1U << kIndexBits) - 1); }
    // Returns false if the node certainly has no child for `next`. This filter
    // avoids most failing steps, each of which would miss the cache.
    bool MayGoOn(Letter next) const { return (links & next.bit) != 0; }
  };

  explicit ScoredTrie(const PieceTable& pieces);

  // The nodes. The root's child for a symbol is at index `symbol`.
  const Node* nodes() const { return nodes_.data(); }

  // The most letters that a path can have without overflowing its score. It is
  // 0 if the scores cannot be held exactly as integers, and the trie is then
  // empty.
  int64_t max_letters() const { return max_letters_; }

  size_t MemoryBytes() const { return nodes_.size() * sizeof(Node); }

 private:
  ZeroedArray<Node> nodes_;
  int64_t max_letters_ = 0;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_UNIGRAM_SCORED_TRIE_H_
