#ifndef BERTPREP_CC_OPS_RUNTIME_VOCAB_INPUT_H_
#define BERTPREP_CC_OPS_RUNTIME_VOCAB_INPUT_H_

#include <memory>
#include <string>

#include "cc/core/tokenizer/compiled_vocab.h"
#include "cc/ops/runtime/context.h"

namespace bertprep::ops {

// Reads an op's vocabulary, which is serialized in its first input and
// identified by the attribute `vocab_digest`.
class VocabInput {
 public:
  explicit VocabInput(const Attrs& attrs)
      : digest_(attrs.String("vocab_digest")) {}

  // Returns the compiled vocabulary from the process's cache. A kernel must not
  // keep it between calls: eager kernels are never freed, so memory would grow
  // without bound.
  std::shared_ptr<const CompiledVocab> Get(const Context& context) const;

 private:
  std::string digest_;
};

}  // namespace bertprep::ops

#endif  // BERTPREP_CC_OPS_RUNTIME_VOCAB_INPUT_H_
