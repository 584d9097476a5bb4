#ifndef BERTPREP_CC_CORE_BPE_WORD_MERGER_H_
#define BERTPREP_CC_CORE_BPE_WORD_MERGER_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "cc/core/bpe/bpe_rules.h"
#include "cc/core/bpe/merge_table.h"
#include "cc/core/text/marked_chars.h"
#include "cc/core/text/pieces.h"

namespace bertprep {

// BPE on words of any length, a character at a time, in bounded memory.
//
// A word falls into fragments where no merge can cross. A long fragment is
// merged a chunk at a time: the pieces of a chunk's first half are given out,
// and the next chunk begins with the last of them. If that piece comes out the
// same, then every two neighbours are what BPE makes of them alone, and so all
// are what it makes of the whole. Otherwise the merger has `failed`.
class WordMerger {
 public:
  WordMerger(const BpeRules& rules, const MergeTable& table)
      : rules_(rules), table_(table) {}

  // It appends to `out`, but not past `full_size` pieces.
  void Start(const MarkedChars& source, size_t chunk_size, Pieces& out,
             size_t full_size);

  void Take(Char c, bool starts_word, bool is_prefix = false);
  // Ends the word, and appends an added token.
  void TakeToken(Char token);
  void EndWord();

  // Whether `out` is full of pieces that no later character can change.
  bool is_full() const { return is_full_; }
  // The pieces may be wrong. Start again, with longer chunks.
  bool failed() const { return failed_; }

 private:
  struct Node {
    int32_t id;
    uint32_t previous;
    uint32_t next;
    uint32_t rank;  // Of this and the next.
  };

  void EndFragment(size_t size);
  void GiveHalfAChunk();
  bool KeepsOverlap() const {
    return overlap_ == 0 || nodes_[0].next == overlap_;
  }
  bool IsOverlapFinal();
  void Merge(size_t size);
  void Rank(uint32_t i);
  void Give(uint32_t i);

  const BpeRules& rules_;
  const MergeTable& table_;
  const MarkedChars* source_ = nullptr;
  Pieces* out_ = nullptr;
  size_t chunk_size_ = 0;
  size_t full_size_ = 0;
  size_t chunks_past_full_ = 0;
  bool starts_word_ = true;  // The next piece does.
  bool is_full_ = false;
  bool failed_ = false;

  std::vector<BpeSymbol> symbols_;  // Of the fragment.
  uint32_t overlap_ = 0;  // So many of those are a piece that was given out.
  std::vector<Node> nodes_;
  std::vector<uint64_t> heap_;  // A rank, and then its node.
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_BPE_WORD_MERGER_H_
