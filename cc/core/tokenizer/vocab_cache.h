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

// The vocabularies used most recently, compiled. Safe to share among threads.
class VocabCache {
 public:
  // A serialized vocabulary that stays as it is while `owner` lives.
  struct Source {
    std::string_view bytes;
    std::shared_ptr<const void> owner;
  };

  // The newest entry stays even if it alone passes `max_bytes`.
  explicit VocabCache(size_t max_bytes) : max_bytes_(max_bytes) {}

  // Refuses bytes that are not a vocabulary with that digest, if one is given.
  // The result stays valid after its eviction.
  std::shared_ptr<const CompiledVocab> Get(std::string_view digest,
                                           const Source& source);

 private:
  struct Entry {
    std::string digest;
    std::shared_ptr<const CompiledVocab> compiled;
    // Held so that its address proves its bytes: a graph's constant is then
    // compared once, and not on every call.
    Source last_seen;

    size_t MemoryBytes() const {
      return compiled->MemoryBytes() + last_seen.bytes.size();
    }
  };

  std::shared_ptr<const CompiledVocab> Find(std::string_view digest,
                                            const Source& source);
  void Insert(Entry entry);

  const size_t max_bytes_;
  // Threads that miss together compile once, and do not hold up those that hit.
  std::mutex compile_mutex_;
  std::mutex entries_mutex_;
  std::list<Entry> entries_;  // Most recently used first.
  size_t bytes_ = 0;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TOKENIZER_VOCAB_CACHE_H_
