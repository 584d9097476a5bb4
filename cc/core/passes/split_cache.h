#ifndef BERTPREP_CC_CORE_PASSES_SPLIT_CACHE_H_
#define BERTPREP_CC_CORE_PASSES_SPLIT_CACHE_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace bertprep {

// Remembers the pieces of runs that the WordTable lacks. They are few, but they
// recur, and each costs as much in the trie as ten other words do.
class SplitCache {
 public:
  static constexpr int32_t kMaxRunSize = 32;
  static constexpr int32_t kMaxPieces = 6;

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

    uint32_t Home() const {
      const Pair mixed = Pair(front_) + (Pair(back_) << 3) + Pair(back_);
      const uint64_t hash = (mixed[0] * kOdd + mixed[1]) * kOdd;
      return hash >> (64 - kIndexBits);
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

  // A cache line.
  struct alignas(64) Entry {
    Key key;
    std::array<int32_t, kMaxPieces> ids;
    uint64_t count : 8;
    uint64_t serial : 56;  // Of the vocabulary, or zero while it is empty.
  };

  const Entry& operator[](uint32_t home) const { return entries_[home]; }

  // Keeps `count` of the `ids` for a run of `size` bytes, if both fit. It reads
  // kMaxPieces ids and kMaxRunSize bytes, and has no branch.
  void Remember(uint64_t serial, const char* run, int32_t size, uint32_t home,
                const int32_t* ids, int32_t count) {
    const auto fits = static_cast<uint32_t>(size <= kMaxRunSize) &
                      static_cast<uint32_t>(count <= kMaxPieces);
    Entry& entry = entries_[kSpare + (home - kSpare) * fits];
    entry.key = Key(run, size);
    std::memcpy(entry.ids.data(), ids, sizeof entry.ids);
    entry.count = count;
    entry.serial = serial;
  }

 private:
  static constexpr int kIndexBits = 13;
  static constexpr uint32_t kSpare = 1
                                     << kIndexBits;  // Takes what does not fit.

  std::array<Entry, kSpare + 1> entries_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_PASSES_SPLIT_CACHE_H_
