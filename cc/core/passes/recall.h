#ifndef BERTPREP_CC_CORE_PASSES_RECALL_H_
#define BERTPREP_CC_CORE_PASSES_RECALL_H_

#include "cc/core/passes/vectors.h"

namespace bertprep::passes {

// Copies pieces between the window and a cache entry, a whole vector at a time.
// It therefore reads and writes up to 15 pieces, however few the cached word
// has. `kWide` means that ids need more than 16 bits.
template <typename Lanes, bool kWide>
struct CachedPieces {
  static constexpr int32_t kSlots = SplitCache::kSlots;
  static constexpr int32_t kCount = kWide ? kSlots : 2 * kSlots;
  static constexpr int32_t kStep = std::min(Lanes::kCount, kSlots + 1);
  static constexpr uint32_t kStartsWord = 0x80;
  using Vector = VectorOf<uint32_t, kStep>::Type;

  static void Copy(const void* from, void* to) {
#pragma GCC unroll 2
    for (int32_t i = 0; i < kSlots; i += kStep)
      Store<Lanes>(Load<Lanes, Vector>(static_cast<const uint32_t*>(from) + i),
                   static_cast<uint32_t*>(to) + i);
  }

  // Unpacks 16-bit values, and applies `expand` to them. The 32-bit element i
  // of `slots` holds piece i in its low half and piece kSlots + i in its high
  // half.
  template <typename Expand>
  static void ReadHalves(const void* slots, int32_t* to, Expand expand) {
#pragma GCC unroll 4
    for (int32_t half = 0; half < kCount / kSlots; ++half) {
#pragma GCC unroll 2
      for (int32_t i = 0; i < kSlots; i += kStep) {
        const auto some =
            Load<Lanes, Vector>(static_cast<const uint32_t*>(slots) + i);
        Store<Lanes>(expand(some >> 16 * half & 0xFFFF),
                     to + (half * kSlots + i));
      }
    }
  }

  // Applies `shrink` to the values, and packs them in 16 bits each, as
  // ReadHalves expects them.
  template <typename Shrink>
  static void WriteHalves(const int32_t* from, void* slots, Shrink shrink) {
#pragma GCC unroll 2
    for (int32_t i = 0; i < kSlots; i += kStep) {
      const Vector low = shrink(Load<Lanes, Vector>(from + i));
      const Vector high = shrink(Load<Lanes, Vector>(from + kSlots + i));
      Store<Lanes>((low & 0xFFFF) | high << 16,
                   static_cast<uint32_t*>(slots) + i);
    }
  }

  // Reads an entry's ids. A 16-bit id is stored plus 1, because it may be
  // kNoId, which is -1.
  static void ReadIds(const SplitCache::Entry& entry, int32_t* ids) {
    if (kWide) {
      Copy(&entry, ids);
    } else {
      ReadHalves(&entry, ids, [=](Vector some) { return some - 1; });
    }
  }

  // Writes an entry's ids. The vector store overwrites the entry's `stamp`, so
  // set `stamp` afterwards.
  static void WriteIds(const int32_t* ids, SplitCache::Entry& entry) {
    if (kWide) {
      Copy(ids, &entry);
    } else {
      WriteHalves(ids, &entry, [=](Vector some) { return some + 1; });
    }
  }

  // Reads an entry's extents, and adds `first`, the offset at which the word
  // begins.
  static void ReadExtents(const SplitCache::Extents& from, int32_t first,
                          int32_t* extents) {
    const uint32_t shift = Window::PackedExtent::Of(first, first);
    ReadHalves(&from, extents, [=](Vector some) {
      return ((some & ~(kStartsWord - 1)) << 8 | (some & (kStartsWord - 1))) +
             shift;
    });
  }

  static void WriteExtents(const int32_t* extents, int32_t first,
                           SplitCache::Extents& to) {
    const uint32_t shift = Window::PackedExtent::Of(first, first);
    WriteHalves(extents, &to, [=](Vector some) {
      return (some - shift) >> 8 | ((some - shift) & (kStartsWord - 1));
    });
  }
};

// The pass that looks up in the cache each run (roughly a word) that the word
// table lacks. A cached run gets its pieces, and any other is appended to
// `fresh_text`. To avoid a branch, both are written for every run, and only one
// is committed.
template <typename Lanes, bool kWide, bool kOrigins>
[[gnu::noinline]] void RecallAs(Window& window) {
  using Cached = CachedPieces<Lanes, kWide>;
  constexpr int32_t kUsualSize = 64;
  const SplitCache::View cache = window.cache.view();
  const int32_t count = window.miss_count;
  for (int32_t i = 0; i < count; ++i) {
    const int32_t run = window.missed_runs[i];
    Window::Miss& miss = window.misses[i];
    const int32_t size = window.SizeOf(run);
    const uint32_t cache_index =
        cache.IndexOf({&window.text[window.starts[run]], size});
    miss.size = static_cast<int16_t>(size);
    miss.cache_index = cache_index;
    __builtin_prefetch(&cache.entries[cache_index]);
    if (kOrigins) __builtin_prefetch(&cache.extents[cache_index]);
  }

  constexpr uint32_t kNeeded = kOrigins ? SplitCache::kHasExtents : 0;
  constexpr uint32_t kChecked =
      ~uint32_t{0} << SplitCache::kOwnerShift | kNeeded;
  int32_t piece_count = 0;
  int32_t fresh_count = 0;
  int32_t fresh_size = 0;
  for (int32_t i = 0; i < count; ++i) {
    Window::Miss& miss = window.misses[i];
    const int32_t start = window.starts[window.missed_runs[i]];
    const int32_t size = miss.size;
    const char* const run = &window.text[start];
    const SplitCache::Entry& entry = cache.entries[miss.cache_index];
    const uint32_t stamp = entry.stamp;
    const auto is_fresh = static_cast<int32_t>(
        (entry.key.Difference({run, size}) |
         ((stamp ^ (cache.owner | kNeeded)) & kChecked) |
         static_cast<uint64_t>(size > SplitCache::kMaxRunSize)) != 0);

    const auto known_count =
        static_cast<int16_t>(stamp & SplitCache::kCountMask & (is_fresh - 1));
    if (kOrigins)
      Cached::ReadExtents(cache.extents[miss.cache_index], fresh_size,
                          &window.piece_extents[piece_count]);
    Cached::ReadIds(entry, &window.piece_ids[piece_count]);
    miss.first = piece_count;
    miss.count = known_count;
    miss.is_hard = miss.is_uncacheable = false;
    miss.shift = start - fresh_size;
    piece_count += known_count;

    char* const copy = &window.fresh_text[fresh_size];
    CopyBlocks<Lanes, kUsualSize>(run, size, copy);
    copy[size] = 0;
    window.fresh_misses[fresh_count] = i;
    fresh_count += is_fresh;
    fresh_size += (size + 1) & -is_fresh;
  }
  window.piece_count = piece_count;
  window.fresh_count = fresh_count;
  window.fresh_size = fresh_size;
}

template <typename Lanes>
void Recall(Window& window) {
  constexpr std::array kWays = {
      RecallAs<Lanes, false, false>, RecallAs<Lanes, false, true>,
      RecallAs<Lanes, true, false>, RecallAs<Lanes, true, true>};
  kWays[2 * size_t{window.cache.view().is_wide} + size_t{window.with_origins}](
      window);
}

template <typename Lanes, bool kWide>
[[gnu::noinline]] void RememberAs(Window& window) {
  using Cached = CachedPieces<Lanes, kWide>;
  const SplitCache::View cache = window.cache.view();
  const bool with_origins = window.with_origins;
  const uint32_t stamp =
      cache.owner | (with_origins ? SplitCache::kHasExtents : 0);
  for (const int32_t i :
       std::span(window.fresh_misses.data(), window.fresh_count)) {
    const Window::Miss miss = window.misses[i];
    const int32_t start = window.starts[window.missed_runs[i]];
    // Caching at most two pieces for each byte keeps the pieces that a window
    // reads from the cache within the window's arrays. A run that does not fit
    // is written to the spare entry, which no lookup reads.
    const auto fits =
        static_cast<uint32_t>(miss.size <= SplitCache::kMaxRunSize) &
        static_cast<uint32_t>(miss.count <=
                              std::min(Cached::kCount, 2 * miss.size)) &
        static_cast<uint32_t>(!miss.is_hard) &
        static_cast<uint32_t>(!miss.is_uncacheable);
    const uint32_t cache_index =
        cache.spare() + (miss.cache_index - cache.spare()) * fits;
    SplitCache::Entry& entry = cache.entries[cache_index];
    entry.key = {&window.text[start], miss.size};
    Cached::WriteIds(&window.piece_ids[miss.first], entry);
    entry.stamp = stamp | miss.count;
    if (with_origins)
      Cached::WriteExtents(&window.piece_extents[miss.first],
                           start - miss.shift, cache.extents[cache_index]);
  }
}

// Stores the pieces of the window's newly split runs (roughly words) in the
// cache, except those of runs that are too long or depend on their context.
template <typename Lanes>
void Remember(Window& window) {
  (window.cache.view().is_wide ? RememberAs<Lanes, true>
                               : RememberAs<Lanes, false>)(window);
}

}  // namespace bertprep::passes

#endif  // BERTPREP_CC_CORE_PASSES_RECALL_H_
