#ifndef BERTPREP_CC_CORE_TOKENIZER_TOKENIZER_H_
#define BERTPREP_CC_CORE_TOKENIZER_TOKENIZER_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "cc/core/base/limits.h"
#include "cc/core/lookup/compiled_vocab.h"
#include "cc/core/scan/scan.h"
#include "cc/core/words/pieces.h"
#include "cc/core/words/word_splitter.h"

namespace bertprep {

// Gives what ReferenceTokenizer gives, quickly. Each word takes the first of
// three paths that can handle it:
//
//   1. ASCII words: a vector scan finds them, and one probe finds most ids.
//   2. Blocks: one load from the CharTable normalizes each character, and many
//      words walk the trie together.
//   3. General: the WordSplitter, for the rare word that needs context, or
//      that an added token may begin in.
//
// A Tokenizer is scratch space and cheap to make: use one for each thread.
class Tokenizer {
 public:
  static constexpr size_t kNoLimit = kMaxTextBytes * 32;

  // Enough pieces for most text of so many bytes, so that they seldom move.
  static size_t LikelyCount(size_t bytes) {
    return std::min(bytes, kMaxTextBytes) / 4;
  }

  // `compiled` must outlive the tokenizer.
  explicit Tokenizer(const CompiledVocab& compiled,
                     const Backend& backend = ActiveBackend());

  // Appends the first `limit` pieces of `text` to `out`, and stops reading soon
  // after them. Refuses a text of more than kMaxTextBytes. Returns how far it
  // has read.
  size_t Tokenize(std::string_view text, Pieces& out, size_t limit = kNoLimit);

  // Whether every text with this `start` has the same first `limit` pieces.
  bool Decides(std::string_view start, size_t limit);

  // Appends the pieces of every text. Those of text i are from row_splits[i] to
  // row_splits[i + 1], so `row_splits` is one longer than `texts`.
  void TokenizeBatch(std::span<const std::string_view> texts, Pieces& out,
                     std::span<int64_t> row_splits);

 private:
  // Each takes a position between words, and returns a later one.
  size_t TakeAll(const TextJob& job, size_t pos);
  size_t TakeGeneral(const TextJob& job, size_t pos);
  size_t SplitAndAppend(const TextJob& job, Extent range,
                        bool one_stretch = false);

  void AppendWord(const TextJob& job, const Word& word);

  const CompiledVocab& compiled_;
  const VocabOptions& options_;
  TakeFunction* const take_ascii_words_;
  const bool always_general_;  // For options that the tables cannot express.
  WordSplitter splitter_;
  std::vector<Symbol> symbols_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TOKENIZER_TOKENIZER_H_
