#ifndef BERTPREP_CC_CORE_PASSES_RECALL_H_
#define BERTPREP_CC_CORE_PASSES_RECALL_H_

#include "cc/core/passes/vectors.h"

namespace bertprep::passes {

// Takes the pieces of each miss from the cache, or else adds the run to the
// fresh text. It does both for each, and keeps one, so that it need not branch.
template <typename Lanes>
[[gnu::noinline]] void Recall(const CompiledVocab& compiled, Window& window) {
  constexpr int32_t kUsualSize = 64;
  const int32_t count = window.miss_count;
  for (int32_t i = 0; i < count; ++i) {
    const int32_t run = window.missed_runs[i];
    Window::Miss& miss = window.misses[i];
    const int32_t size = window.SizeOf(run);
    miss.size = static_cast<int16_t>(size);
    miss.home = SplitCache::Key(&window.text[window.starts[run]], size).Home();
    __builtin_prefetch(&window.cache[miss.home]);
  }

  // The cache knows no origins, and no entry has this serial.
  const uint64_t serial = window.with_origins ? UINT64_MAX : compiled.serial;
  int32_t piece_count = 0;
  int32_t fresh_count = 0;
  int32_t fresh_size = 0;
  for (int32_t i = 0; i < count; ++i) {
    Window::Miss& miss = window.misses[i];
    const int32_t start = window.starts[window.missed_runs[i]];
    const int32_t size = miss.size;
    const char* const run = &window.text[start];
    const SplitCache::Entry& entry = window.cache[miss.home];
    const auto is_fresh = static_cast<int32_t>(
        (entry.key.Difference(SplitCache::Key(run, size)) |
         (entry.serial ^ serial) |
         static_cast<uint64_t>(size > SplitCache::kMaxRunSize)) != 0);

    const auto known_count = static_cast<int16_t>(entry.count & (is_fresh - 1));
    std::memcpy(&window.piece_ids[piece_count], &entry.ids, sizeof entry.ids);
    miss.first = piece_count;
    miss.count = known_count;
    miss.has_hard_word = false;
    miss.shift = start - fresh_size;
    piece_count += known_count;

    char* const copy = &window.fresh_text[fresh_size];
    std::memcpy(copy, run, kUsualSize);
    if (size > kUsualSize) [[unlikely]] {
      std::memcpy(copy, run, size);
    }
    copy[size] = 0;
    window.fresh_misses[fresh_count] = i;
    fresh_count += is_fresh;
    fresh_size += (size + 1) & -is_fresh;
  }
  window.piece_count = piece_count;
  window.fresh_count = fresh_count;
  window.fresh_size = fresh_size;
}

// Puts the pieces of the fresh runs into the cache.
template <typename Lanes>
[[gnu::noinline]] void Remember(const CompiledVocab& compiled, Window& window) {
  const uint64_t serial = compiled.serial;
  for (const int32_t i :
       std::span(window.fresh_misses.data(), window.fresh_count)) {
    const Window::Miss miss = window.misses[i];
    if (miss.has_hard_word) continue;
    window.cache.Remember(
        serial, &window.text[window.starts[window.missed_runs[i]]], miss.size,
        miss.home, &window.piece_ids[miss.first], miss.count);
  }
}

}  // namespace bertprep::passes

#endif  // BERTPREP_CC_CORE_PASSES_RECALL_H_
