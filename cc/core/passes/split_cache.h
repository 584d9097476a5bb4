#ifndef BERTPREP_CC_CORE_PASSES_SPLIT_CACHE_H_
#define BERTPREP_CC_CORE_PASSES_SPLIT_CACHE_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "cc/core/base/zeroed_array.h"

namespace bertprep {

// Remembers the pieces of runs that the WordTable lacks. They are few, but they
// recur, and each costs the model as much as ten other runs do.
class SplitCache {
 public:
  static constexpr int32_t kMaxRunSize = 32;
  static constexpr int kMaxBits = 16;  // Of an index.
  // An entry has so many ids, or twice as many if ids have 16 bits.
  static constexpr int32_t kSlots = 7;

  // A run, padded with NUL.
  class Key {
   public:
    Key() = default;
    // Reads kMaxRunSize bytes, and keeps `size` of them at most.
    Key(const char* run, int32_t size) {
      constexpr Half kPlaces = {0, 1, 2,  3,  4,  5,  6,  7,
                                8, 9, 10, 11, 12, 13, 14, 15};
      const auto kept = static_cast<int8_t>(std::min(size, kMaxRunSize));
      std::memcpy(&front_, run, sizeof(Half));
      std::memcpy(&back_, run + sizeof(Half), sizeof(Half));
      front_ &= kPlaces < kept;
      back_ &= kPlaces + 16 < kept;
    }

    uint64_t Hash() const {
      const Pair mixed = Pair(front_) + (Pair(back_) << 3) + Pair(back_);
      return (mixed[0] * kOdd + mixed[1]) * kOdd;
    }

    // Zero if they are equal.
    uint64_t Difference(const Key& other) const {
      const auto bits = Pair((front_ ^ other.front_) | (back_ ^ other.back_));
      return bits[0] | bits[1];
    }

   private:
    using Half [[gnu::vector_size(16)]] = int8_t;
    using Pair [[gnu::vector_size(16)]] = uint64_t;
    static constexpr uint64_t kOdd = 0x9E3779B97F4A7C15;

    Half front_;
    Half back_;
  };

  // The fields of an entry's `stamp`.
  static constexpr uint32_t kCountMask = 0x7F;
  static constexpr uint32_t kHasPlaces = 0x80;
  static constexpr int kOwnerShift = 8;

  // A cache line.
  struct alignas(64) Entry {
    std::array<uint32_t, kSlots> ids;
    uint32_t stamp;
    Key key;
  };

  // Where an entry's pieces lie in its run, in 16 bits each: the begin and
  // whether a word starts there in the low byte, and the end in the high one.
  struct alignas(32) Places : std::array<uint32_t, kSlots + 1> {};

  // The part of the cache that one model uses.
  struct View {
    Entry* entries;  // One more than the homes: it takes what does not fit.
    Places* places;  // Beside the entries, and touched only for origins.
    int bits;
    bool is_wide;
    uint32_t owner;  // In place for a stamp.

    uint32_t spare() const { return 1 << bits; }
    uint32_t HomeOf(const Key& key) const { return key.Hash() >> (64 - bits); }
  };

  // From now on, only entries that were made for `owner` count.
  void Serve(uint64_t owner, int bits, bool is_wide) {
    // A stamp has room for only the low bits of its owner.
    const uint64_t era = owner >> (32 - kOwnerShift);
    if (const size_t size = (size_t{1} << bits) + 1;
        size > entries_.size() || era != era_) {
      entries_ = ZeroedArray<Entry>(size);
      places_ = ZeroedArray<Places>(size);
      era_ = era;
    }
    view_ = {entries_.data(), places_.data(), bits, is_wide,
             static_cast<uint32_t>(owner << kOwnerShift)};
  }

  View view() const { return view_; }

 private:
  ZeroedArray<Entry> entries_;
  ZeroedArray<Places> places_;
  uint64_t era_ = 0;
  View view_ = {};
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_PASSES_SPLIT_CACHE_H_
