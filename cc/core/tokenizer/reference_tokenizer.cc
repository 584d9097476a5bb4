#include "cc/core/tokenizer/reference_tokenizer.h"

#include "cc/core/bpe/bpe_reference.h"
#include "cc/core/unigram/unigram_reference.h"
#include "cc/core/wordpiece/wordpiece_reference.h"

namespace bertprep {
namespace {

std::unique_ptr<ReferenceModel> NewReference(const Vocab& vocab,
                                             const AddedTokens& added) {
  if (vocab.options().model == ModelKind::kUnigram) {
    return std::make_unique<UnigramReference>(vocab, added);
  }
  if (vocab.options().model == ModelKind::kBpe) {
    return std::make_unique<BpeReference>(vocab, added);
  }
  return std::make_unique<WordPieceReference>(vocab, added);
}

}  // namespace

ReferenceTokenizer::ReferenceTokenizer(const Vocab& vocab)
    : vocab_(vocab), added_(vocab), model_(NewReference(vocab, added_)) {}

void ReferenceTokenizer::Tokenize(std::string_view text, Pieces& out) const {
  size_t pos = 0;
  TokenFinder::Cursor cursor;
  while (const auto token = added_.typed.Next(text, cursor)) {
    model_->AppendSegment(text, Extent::Of(pos, std::max(pos, token->begin)),
                          out);
    out.Append(token->id, {ExtentOf(*token, text, vocab_.options()), true});
    pos = token->end;
  }
  model_->AppendSegment(text, Extent::Of(pos, text.size()), out);
}

void ReferenceTokenizer::TokenizeBatch(std::span<const std::string_view> texts,
                                       Pieces& out,
                                       std::span<int64_t> row_splits) const {
  row_splits[0] = static_cast<int64_t>(out.size());
  for (size_t i = 0; i < texts.size(); ++i) {
    Tokenize(texts[i], out);
    row_splits[i + 1] = static_cast<int64_t>(out.size());
  }
}

}  // namespace bertprep
