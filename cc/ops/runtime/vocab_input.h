#ifndef BERTPREP_CC_OPS_RUNTIME_VOCAB_INPUT_H_
#define BERTPREP_CC_OPS_RUNTIME_VOCAB_INPUT_H_

#include <memory>
#include <string>

#include "cc/core/tokenizer/compiled_vocab.h"
#include "cc/ops/runtime/context.h"

namespace bertprep::ops {

// How a vocabulary enters an op: serialized, as its first input, and named by
// the attribute `vocab_digest`.
class VocabInput {
 public:
  explicit VocabInput(const Attrs& attrs)
      : digest_(attrs.String("vocab_digest")) {}

  // From the process's cache. A kernel must not keep the result: eager kernels
  // are never freed, and the cache would have no bound.
  std::shared_ptr<const CompiledVocab> Get(const Context& context) const;

 private:
  std::string digest_;
};

}  // namespace bertprep::ops

#endif  // BERTPREP_CC_OPS_RUNTIME_VOCAB_INPUT_H_
