#ifndef BERTPREP_CC_CORE_UNIGRAM_RANKED_TRIE_H_
#define BERTPREP_CC_CORE_UNIGRAM_RANKED_TRIE_H_

#include <cstddef>
#include <cstdint>

#include "cc/core/base/zeroed_array.h"
#include "cc/core/unigram/piece_table.h"

namespace bertprep {

// A piece as one integer: its score, then its length, and then its id. Of two
// paths to one place, the greater has the better score, or else the last piece
// that starts earlier. So one `max` makes the whole choice.
//
// SentencePiece's scores are floats of a narrow range, and so whole multiples
// of a small unit. Their sums as integers equal the reference's as doubles.
struct Rank {
  static constexpr int kIdBits = 20;
  static constexpr int kScoreShift = kIdBits + 4;
  static constexpr int32_t kMaxLetters = 1 << (kScoreShift - kIdBits);
  static constexpr int32_t kUnknownLetter = (1 << kIdBits) - 1;  // As an id.
  static constexpr int64_t kNone = 0xFFFFFF;  // No piece is so.

  static int64_t Of(int64_t score, int32_t letters, int32_t id) {
    return score << kScoreShift | (letters - 1) << kIdBits | id;
  }
  static int64_t ScoreAlone(int64_t rank) {
    return rank >> kScoreShift << kScoreShift;
  }
  static int32_t Letters(int64_t rank) {
    return static_cast<int32_t>(rank >> kIdBits & (kMaxLetters - 1)) + 1;
  }
  static int32_t Id(int64_t rank) {
    return static_cast<int32_t>(rank & kUnknownLetter);
  }
};

// A normalized character, as the lattice reads it.
struct Letter {
  Symbol symbol = kNoSymbol;
  uint16_t bit = 0;   // BitOf(symbol), or 0 if no piece goes on with it.
  uint8_t leads = 0;  // These two are those of Steps::Expansion, and more.
  uint8_t follows = 0;

  static uint16_t BitOf(Symbol symbol) { return 1U << symbol % 16; }
};

// A Trie whose nodes hold all that the lattice needs of them.
class RankedTrie {
 public:
  struct alignas(16) Node {
    static constexpr int kIndexBits = 24;

    int64_t rank;
    uint64_t links;  // Base, parent, and the bits of the children's letters.

    uint32_t base() const { return links >> (16 + kIndexBits); }
    uint32_t parent() const { return links >> 16 & ((1U << kIndexBits) - 1); }
    // Spares most steps that would fail, each of which would miss the cache.
    bool MayGoOn(Letter next) const { return (links & next.bit) != 0; }
  };

  explicit RankedTrie(const PieceTable& pieces);

  // The node of a first letter is at its symbol.
  const Node* nodes() const { return nodes_.data(); }

  // How many letters a path may have before its score overflows. It is 0 if the
  // scores cannot be ranked, and there are then no nodes.
  int64_t max_letters() const { return max_letters_; }

  size_t MemoryBytes() const { return nodes_.size() * sizeof(Node); }

 private:
  ZeroedArray<Node> nodes_;
  int64_t max_letters_ = 0;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_UNIGRAM_RANKED_TRIE_H_
