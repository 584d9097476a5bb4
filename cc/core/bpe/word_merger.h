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

// BPE's slow path: merges words of any length, fed one character at a time, in
// bounded memory.
//
// A word is cut into fragments wherever no merge can cross. A long fragment is
// merged one chunk at a time: the pieces of the chunk's first half are emitted,
// and the next chunk begins with the last of them. If that piece comes out the
// same again, every two adjacent pieces are what BPE makes of those two alone,
// which proves that they are the pieces of the whole word. If not, the merger
// has `failed`.
class WordMerger {
 public:
  WordMerger(const BpeRules& rules, const MergeTable& table)
      : rules_(rules), table_(table) {}

  // Starts on a new range. Pieces are appended to `out` until it has
  // `full_size`.
  void Start(const MarkedChars& source, size_t chunk_size, Pieces& out,
             size_t full_size);

  void Take(Char c, bool starts_word, bool is_prefix = false);
  // Ends the current word, and appends an added token.
  void TakeToken(Char token);
  void EndWord();

  // Whether `out` has `full_size` pieces that no later character can change.
  bool is_full() const { return is_full_; }
  // Whether a chunk boundary changed the result, so that the pieces may be
  // wrong. The caller must start again with longer chunks.
  bool failed() const { return failed_; }

 private:
  // A symbol in a doubly linked list.
  struct Node {
    int32_t id;
    uint32_t previous;
    uint32_t next;
    uint32_t rank;  // The rank of the merge of this node with the next.
  };

  void EndFragment(size_t size);
  void EmitHalfAChunk();
  bool KeepsOverlap() const {
    return overlap_ == 0 || nodes_[0].next == overlap_;
  }
  bool IsOverlapFinal();
  void Merge(size_t size);
  void QueueMerge(uint32_t i);
  void Emit(uint32_t i);

  const BpeRules& rules_;
  const MergeTable& table_;
  const MarkedChars* source_ = nullptr;
  Pieces* out_ = nullptr;
  size_t chunk_size_ = 0;
  size_t full_size_ = 0;
  size_t chunks_past_full_ = 0;
  // Whether the next piece to be emitted starts a word.
  bool starts_word_ = true;
  bool is_full_ = false;
  bool failed_ = false;

  // The initial symbols of the current fragment: the part of the word since the
  // last point that no merge can cross.
  std::vector<BpeSymbol> symbols_;
  // How many leading `symbols_` form the last piece emitted from the previous
  // chunk.
  uint32_t overlap_ = 0;
  std::vector<Node> nodes_;
  // A min-heap of possible merges, each `rank << 32 | node index`.
  std::vector<uint64_t> heap_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_BPE_WORD_MERGER_H_
