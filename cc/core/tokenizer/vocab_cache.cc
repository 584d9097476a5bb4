#include "cc/core/tokenizer/vocab_cache.h"

#include <algorithm>
#include <utility>

#include "cc/core/base/error.h"

namespace bertprep {

std::shared_ptr<const CompiledVocab> VocabCache::Get(
    std::string_view digest, const Serialized& serialized) {
  if (auto compiled = Find(digest, serialized)) return compiled;
  const std::scoped_lock lock(compile_mutex_);
  if (auto compiled = Find(digest, serialized)) return compiled;

  // Parse before checking the digest, since a parse error says what is wrong.
  auto compiled = std::make_shared<const CompiledVocab>(serialized.bytes);
  if (const std::string actual = Digest(serialized.bytes);
      !digest.empty() && actual != digest) {
    Refuse("the vocabulary has the digest ", Quoted(actual),
           " and the op expects ", Quoted(digest),
           "; the model is damaged, so export it again.");
  }
  Insert({std::string(digest), compiled, serialized});
  return compiled;
}

std::shared_ptr<const CompiledVocab> VocabCache::Find(
    std::string_view digest, const Serialized& serialized) {
  const std::scoped_lock lock(entries_mutex_);
  const auto found =
      std::ranges::find_if(entries_, [&](const CachedVocab& entry) {
        const std::string_view known = entry.last_seen.bytes;
        return entry.digest == digest &&
               known.size() == serialized.bytes.size() &&
               (known.data() == serialized.bytes.data() ||
                known == serialized.bytes);
      });
  if (found == entries_.end()) return nullptr;
  found->last_seen = serialized;
  entries_.splice(entries_.begin(), entries_, found);
  return found->compiled;
}

void VocabCache::Insert(CachedVocab entry) {
  const std::scoped_lock lock(entries_mutex_);
  bytes_ += entry.MemoryBytes();
  entries_.push_front(std::move(entry));
  while (bytes_ > max_bytes_ && entries_.size() > 1) {
    bytes_ -= entries_.back().MemoryBytes();
    entries_.pop_back();
  }
}

}  // namespace bertprep
