#include "cc/ops/runtime/vocab_input.h"

#include <cstddef>

#include "cc/core/tokenizer/vocab_cache.h"

namespace bertprep::ops {

std::shared_ptr<const CompiledVocab> VocabInput::Get(
    const Context& context) const {
  constexpr size_t kCacheBytes = size_t{128} << 20;
  // The cache is never destroyed, since tf.data's threads may still be running
  // kernels at exit.
  static VocabCache& cache = *new VocabCache(kCacheBytes);
  const auto tensor = std::make_shared<Tensor>(context.Input(0, "vocab"));
  return cache.Get(digest_, {tensor->String(), tensor});
}

}  // namespace bertprep::ops
