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

// The slow, plain twin of Tokenizer, which defines the result. It finds the
// typed tokens, and gives the text between them to the model's reference.
class ReferenceTokenizer {
 public:
  // `vocab` must outlive the tokenizer.
  explicit ReferenceTokenizer(const Vocab& vocab);
  ReferenceTokenizer(const ReferenceTokenizer&) = delete;

  // Appends the pieces of `text` to `out`.
  void Tokenize(std::string_view text, Pieces& out) const;

  // As `Tokenizer::TokenizeBatch`.
  void TokenizeBatch(std::span<const std::string_view> texts, Pieces& out,
                     std::span<int64_t> row_splits) const;

 private:
  const Vocab& vocab_;
  const AddedTokens added_;
  const std::unique_ptr<const ReferenceModel> model_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TOKENIZER_REFERENCE_TOKENIZER_H_
