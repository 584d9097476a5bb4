#ifndef BERTPREP_CC_CORE_PASSES_RECALL_H_
#define BERTPREP_CC_CORE_PASSES_RECALL_H_

#include "cc/core/passes/vectors.h"

namespace bertprep::passes {

// Moves pieces between the window and the cache, a vector at a time. So it
// reads and writes up to 16 of them, whatever their count.
template <typename Lanes, bool kWide>
struct CachedPieces {
  using Ints = Lanes::Ints;
  using Shorts = Narrow<Lanes, uint16_t>::Vector;
  using Chars = Narrow<Lanes, uint8_t>::Vector;
  using Place = Window::Place;

  static constexpr int32_t kCount =
      kWide ? SplitCache::kWideCount : SplitCache::kNarrowCount;
  static constexpr int32_t kStartsWord = 0x80;

  // An id is stored with 1 added, since it may be kNoId.
  static void ReadIds(const SplitCache::Entry& entry, int32_t* ids) {
    const auto* const low = reinterpret_cast<const char*>(&entry.ids);
    const char* const high = low + kCount * sizeof(uint16_t);
#pragma GCC unroll 4
    for (int32_t i = 0; i < kCount; i += Lanes::kCount) {
      Ints some = __builtin_convertvector(
          Load<Lanes, Shorts>(low + sizeof(uint16_t) * i), Ints);
      if (kWide)
        some |= __builtin_convertvector(Load<Lanes, Chars>(high + i), Ints)
                << 16;
      Store<Lanes>(some - 1, ids + i);
    }
  }

  // It overwrites the stamp.
  static void WriteIds(const int32_t* ids, SplitCache::Entry& entry) {
    auto* const low = reinterpret_cast<char*>(&entry.ids);
    std::array<char, 16> high;
#pragma GCC unroll 4
    for (int32_t i = 0; i < kCount; i += Lanes::kCount) {
      const Ints some = Load<Lanes>(ids + i) + 1;
      Store<Lanes>(__builtin_convertvector(some, Shorts),
                   low + sizeof(uint16_t) * i);
      Store<Lanes>(__builtin_convertvector(some >> 16, Chars), &high[i]);
    }
    if (kWide) std::memcpy(low + kCount * sizeof(uint16_t), &high, kCount);
  }

  // `first` is the place where the run begins.
  static void ReadPlaces(const SplitCache::Places& from, int32_t first,
                         int32_t* places) {
#pragma GCC unroll 4
    for (int32_t i = 0; i < kCount; i += Lanes::kCount) {
      const Ints some =
          __builtin_convertvector(Load<Lanes, Shorts>(&from[i]), Ints);
      Store<Lanes>(
          ((some & ~(kStartsWord - 1)) << 8 | (some & (kStartsWord - 1))) +
              Place::Of(first, first),
          places + i);
    }
  }

  static void WritePlaces(const int32_t* places, int32_t first,
                          SplitCache::Places& to) {
#pragma GCC unroll 4
    for (int32_t i = 0; i < kCount; i += Lanes::kCount) {
      const Ints some = Load<Lanes>(places + i) - Place::Of(first, first);
      Store<Lanes>(__builtin_convertvector(
                       some >> 8 | (some & (kStartsWord - 1)), Shorts),
                   &to[i]);
    }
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
