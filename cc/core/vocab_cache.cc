#include "cc/core/vocab_cache.h"

#include <algorithm>
#include <utility>

#include "cc/core/error.h"

namespace bertprep {

std::shared_ptr<const CompiledVocab> VocabCache::Get(
    std::string_view digest, std::string_view serialized) {
  if (auto compiled = Find(digest, serialized)) return compiled;
  const std::scoped_lock lock(compile_mutex_);
  if (auto compiled = Find(digest, serialized)) return compiled;

  // Parsing comes first, since it can say what is wrong.
  auto compiled = std::make_shared<const CompiledVocab>(serialized);
  if (const std::string actual = Digest(serialized); actual != digest) {
    Refuse("the vocabulary has the digest ", Quoted(actual),
           " and the op expects ", Quoted(digest),
           "; the model is damaged, so export it again.");
  }
  Insert({std::string(digest), compiled, serialized.data()});
  return compiled;
}

std::shared_ptr<const CompiledVocab> VocabCache::Find(
    std::string_view digest, std::string_view serialized) {
  const std::scoped_lock lock(entries_mutex_);
  const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) {
    const std::string& known = entry.compiled->vocab.serialized();
    return entry.digest == digest && known.size() == serialized.size() &&
           (entry.seen_at == serialized.data() || known == serialized);
  });
  if (found == entries_.end()) return nullptr;
  found->seen_at = serialized.data();
  entries_.splice(entries_.begin(), entries_, found);
  return found->compiled;
}

void VocabCache::Insert(Entry entry) {
  const std::scoped_lock lock(entries_mutex_);
  bytes_ += entry.compiled->MemoryBytes();
  entries_.push_front(std::move(entry));
  while (bytes_ > max_bytes_ && entries_.size() > 1) {
    bytes_ -= entries_.back().compiled->MemoryBytes();
    entries_.pop_back();
  }
}

}  // namespace bertprep
