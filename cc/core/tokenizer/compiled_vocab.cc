#include "cc/core/tokenizer/compiled_vocab.h"

#include "cc/core/backends/backend_choice.h"
#include "cc/core/bpe/bpe.h"
#include "cc/core/unigram/unigram.h"
#include "cc/core/wordpiece/wordpiece.h"

namespace bertprep {
namespace {

std::unique_ptr<Model> NewModel(const Vocab& vocab, const AddedTokens& added) {
  if (vocab.options().model == ModelKind::kUnigram) {
    return std::make_unique<Unigram>(vocab, added, ActiveBackend());
  }
  if (vocab.options().model == ModelKind::kBpe) {
    return std::make_unique<Bpe>(vocab, added, ActiveBackend());
  }
  return std::make_unique<WordPiece>(vocab, added);
}

}  // namespace

CompiledVocab::CompiledVocab(std::string_view serialized)
    : vocab(serialized), added(vocab), model(NewModel(vocab, added)) {}

}  // namespace bertprep
