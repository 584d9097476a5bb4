#ifndef BERTPREP_CC_CORE_PASSES_RECALL_H_
#define BERTPREP_CC_CORE_PASSES_RECALL_H_

#include "cc/core/passes/vectors.h"

namespace bertprep::passes {

// Moves pieces between the window and the cache, a vector at a time. So it
// reads and writes up to 15 of them, whatever their count.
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

  // Each slot has piece i in its low half, and piece kSlots + i in its high
  // one.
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

  // A narrow id is stored with 1 added, since it may be kNoId.
  static void ReadIds(const SplitCache::Entry& entry, int32_t* ids) {
    if (kWide) {
      Copy(&entry, ids);
    } else {
      ReadHalves(&entry, ids, [=](Vector some) { return some - 1; });
    }
  }

  // It overwrites the stamp.
  static void WriteIds(const int32_t* ids, SplitCache::Entry& entry) {
    if (kWide) {
      Copy(ids, &entry);
    } else {
      WriteHalves(ids, &entry, [=](Vector some) { return some + 1; });
    }
  }

  // `first` is the place where the run begins.
  static void ReadPlaces(const SplitCache::Places& from, int32_t first,
                         int32_t* places) {
    const uint32_t shift = Window::Place::Of(first, first);
    ReadHalves(&from, places, [=](Vector some) {
      return ((some & ~(kStartsWord - 1)) << 8 | (some & (kStartsWord - 1))) +
             shift;
    });
  }

  static void WritePlaces(const int32_t* places, int32_t first,
                          SplitCache::Places& to) {
    const uint32_t shift = Window::Place::Of(first, first);
    WriteHalves(places, &to, [=](Vector some) {
      return (some - shift) >> 8 | ((some - shift) & (kStartsWord - 1));
    });
  }
};

// Takes the pieces of each miss from the cache, or else adds the run to the
// fresh text. It does both for each, and keeps one, so that it need not branch.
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
    const uint32_t home =
        cache.HomeOf({&window.text[window.starts[run]], size});
    miss.size = static_cast<int16_t>(size);
    miss.home = home;
    __builtin_prefetch(&cache.entries[home]);
    if (kOrigins) __builtin_prefetch(&cache.places[home]);
  }

  constexpr uint32_t kNeeded = kOrigins ? SplitCache::kHasPlaces : 0;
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
    const SplitCache::Entry& entry = cache.entries[miss.home];
    const uint32_t stamp = entry.stamp;
    const auto is_fresh = static_cast<int32_t>(
        (entry.key.Difference({run, size}) |
         ((stamp ^ (cache.owner | kNeeded)) & kChecked) |
         static_cast<uint64_t>(size > SplitCache::kMaxRunSize)) != 0);

    const auto known_count =
        static_cast<int16_t>(stamp & SplitCache::kCountMask & (is_fresh - 1));
    if (kOrigins)
      Cached::ReadPlaces(cache.places[miss.home], fresh_size,
                         &window.piece_places[piece_count]);
    Cached::ReadIds(entry, &window.piece_ids[piece_count]);
    miss.first = piece_count;
    miss.count = known_count;
    miss.is_hard = miss.is_fleeting = false;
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
      cache.owner | (with_origins ? SplitCache::kHasPlaces : 0);
  for (const int32_t i :
       std::span(window.fresh_misses.data(), window.fresh_count)) {
    const Window::Miss miss = window.misses[i];
    const int32_t start = window.starts[window.missed_runs[i]];
    // The limit by size keeps what is recalled within the window's arrays.
    const auto fits =
        static_cast<uint32_t>(miss.size <= SplitCache::kMaxRunSize) &
        static_cast<uint32_t>(miss.count <=
                              std::min(Cached::kCount, 2 * miss.size)) &
        static_cast<uint32_t>(!miss.is_hard) &
        static_cast<uint32_t>(!miss.is_fleeting);
    const uint32_t home = cache.spare() + (miss.home - cache.spare()) * fits;
    SplitCache::Entry& entry = cache.entries[home];
    entry.key = {&window.text[start], miss.size};
    Cached::WriteIds(&window.piece_ids[miss.first], entry);
    entry.stamp = stamp | miss.count;
    if (with_origins)
      Cached::WritePlaces(&window.piece_places[miss.first], start - miss.shift,
                          cache.places[home]);
  }
}

// Puts the pieces of the fresh runs into the cache, unless they are hard.
template <typename Lanes>
void Remember(Window& window) {
  (window.cache.view().is_wide ? RememberAs<Lanes, true>
                               : RememberAs<Lanes, false>)(window);
}

}  // namespace bertprep::passes

#endif  // BERTPREP_CC_CORE_PASSES_RECALL_H_
