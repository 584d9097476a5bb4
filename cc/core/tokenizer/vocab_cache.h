#ifndef BERTPREP_CC_CORE_TOKENIZER_VOCAB_CACHE_H_
#define BERTPREP_CC_CORE_TOKENIZER_VOCAB_CACHE_H_

#include <cstddef>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "cc/core/tokenizer/compiled_vocab.h"

namespace bertprep {

// A thread-safe cache of compiled vocabularies, which evicts the least recently
// used.
class VocabCache {
 public:
  // A serialized vocabulary whose `bytes` stay valid and unchanged while
  // `owner` lives.
  struct Serialized {
    std::string_view bytes;
    std::shared_ptr<const void> owner;
  };

  // The newest entry is kept even if it alone exceeds `max_bytes`.
  explicit VocabCache(size_t max_bytes) : max_bytes_(max_bytes) {}

  // Returns the compiled form of `serialized`, which stays valid after
  // eviction. Refuses bytes that are no vocabulary, or do not match a nonempty
  // `digest`.
  std::shared_ptr<const CompiledVocab> Get(std::string_view digest,
                                           const Serialized& serialized);

 private:
  struct CachedVocab {
    std::string digest;
    std::shared_ptr<const CompiledVocab> compiled;
    // Keeping those bytes alive means that an equal address implies equal
    // bytes. A graph's constant is therefore compared only once, and not on
    // every call.
    Serialized last_seen;

    size_t MemoryBytes() const {
      return compiled->MemoryBytes() + last_seen.bytes.size();
    }
  };

  std::shared_ptr<const CompiledVocab> Find(std::string_view digest,
                                            const Serialized& serialized);
  void Insert(CachedVocab entry);

  const size_t max_bytes_;
  // Held while compiling, so that threads which all lack the same vocabulary
  // compile it only once. It is separate from `entries_mutex_`, so as not to
  // block the threads whose vocabulary is cached.
  std::mutex compile_mutex_;
  std::mutex entries_mutex_;
  std::list<CachedVocab> entries_;  // Most recently used first.
  size_t bytes_ = 0;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TOKENIZER_VOCAB_CACHE_H_
