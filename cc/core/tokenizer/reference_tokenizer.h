#ifndef BERTPREP_CC_CORE_TOKENIZER_REFERENCE_TOKENIZER_H_
#define BERTPREP_CC_CORE_TOKENIZER_REFERENCE_TOKENIZER_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "cc/core/text/added_tokens.h"
#include "cc/core/text/pieces.h"
#include "cc/core/text/reference_model.h"
#include "cc/core/vocab/vocab.h"

namespace bertprep {

// The slow, simple counterpart of Tokenizer, which defines the correct result.
// It finds the added tokens in the raw text, and gives the text between them to
// the model's reference implementation.
class ReferenceTokenizer {
 public:
  // `vocab` must outlive the tokenizer.
  explicit ReferenceTokenizer(const Vocab& vocab);
  ReferenceTokenizer(const ReferenceTokenizer&) = delete;

  // Appends the pieces of `text` to `out`.
  void Tokenize(std::string_view text, Pieces& out) const;

  // Appends the pieces of every text. Those of text i are from row_splits[i] to
  // row_splits[i + 1].
  void TokenizeBatch(std::span<const std::string_view> texts, Pieces& out,
                     std::span<int64_t> row_splits) const;

 private:
  const Vocab& vocab_;
  const AddedTokens added_;
  const std::unique_ptr<const ReferenceModel> model_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TOKENIZER_REFERENCE_TOKENIZER_H_
