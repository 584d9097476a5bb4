#ifndef BERTPREP_CC_CORE_TOKENIZER_COMPILED_VOCAB_H_
#define BERTPREP_CC_CORE_TOKENIZER_COMPILED_VOCAB_H_

#include <cstddef>
#include <memory>
#include <string_view>

#include "cc/core/passes/model.h"
#include "cc/core/text/added_tokens.h"
#include "cc/core/vocab/vocab.h"

namespace bertprep {

// A vocabulary with its model's lookup structures. It is never serialized, so
// its layout may change between releases. It is immutable, so threads share it.
struct CompiledVocab {
  explicit CompiledVocab(std::string_view serialized);
  CompiledVocab(const CompiledVocab&) = delete;

  size_t MemoryBytes() const {
    return vocab.MemoryBytes() + added.MemoryBytes() +
           model->words().MemoryBytes() + model->MemoryBytes();
  }

  const Vocab vocab;
  const AddedTokens added;
  const std::unique_ptr<const Model> model;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TOKENIZER_COMPILED_VOCAB_H_
