#ifndef BERTPREP_CC_CORE_TOKENIZER_REFERENCE_TOKENIZER_H_
#define BERTPREP_CC_CORE_TOKENIZER_REFERENCE_TOKENIZER_H_

#include <cstdint>
#include <span>
#include <string_view>
#include <unordered_map>

#include "cc/core/vocab/vocab.h"
#include "cc/core/words/added_tokens.h"
#include "cc/core/words/pieces.h"
#include "cc/core/words/word_splitter.h"

namespace bertprep {

// The slow, plain twin of Tokenizer. It defines the result: read it to learn
// the algorithm, and test against it.
class ReferenceTokenizer {
 public:
  // `vocab` must outlive the tokenizer.
  explicit ReferenceTokenizer(const Vocab& vocab);

  // Appends the pieces of `text` to `out`.
  void Tokenize(std::string_view text, Pieces& out) const;

  // As `Tokenizer::TokenizeBatch`.
  void TokenizeBatch(std::span<const std::string_view> texts, Pieces& out,
                     std::span<int64_t> row_splits) const;

 private:
  void TokenizeRange(std::string_view text, Extent range, Pieces& out) const;
  bool SplitWord(const Word& word, Pieces& out) const;
  int32_t Find(const Word& word, size_t begin, size_t end) const;

  const Vocab& vocab_;
  const AddedTokens added_;
  std::unordered_map<std::string_view, int32_t> ids_;
  size_t longest_token_ = 0;  // In bytes, so no token has more characters.
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TOKENIZER_REFERENCE_TOKENIZER_H_
