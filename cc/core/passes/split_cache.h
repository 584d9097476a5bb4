#ifndef BERTPREP_CC_CORE_PASSES_SPLIT_CACHE_H_
#define BERTPREP_CC_CORE_PASSES_SPLIT_CACHE_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "cc/core/base/pages.h"
#include "cc/core/base/zeroed_array.h"

namespace bertprep {

// A per-thread, direct-mapped cache of the pieces of the runs (roughly words)
// that the WordTable lacks. Such runs are few, but they recur, and splitting
// one costs as much as looking up ten others.
class SplitCache {
 public:
  static constexpr int32_t kMaxRunSize = 32;
  // The cache has at most 2^kMaxBits entries.
  static constexpr int kMaxBits = 16;
  // How many 32-bit elements an entry has for ids. Each holds one id, or two if
  // ids fit 16 bits.
  static constexpr int32_t kSlots = 7;

  // The cache's key: the bytes of a word, padded with NUL to kMaxRunSize.
  class RunKey {
   public:
    RunKey() = default;
    // Keeps the first `size` bytes at `run`, up to kMaxRunSize. kMaxRunSize
    // bytes must be readable, whatever `size` is.
    RunKey(const char* run, int32_t size) {
      constexpr Half kByteIndexes = {0, 1, 2,  3,  4,  5,  6,  7,
                                     8, 9, 10, 11, 12, 13, 14, 15};
      const auto kept = static_cast<int8_t>(std::min(size, kMaxRunSize));
      std::memcpy(&front_, run, sizeof(Half));
      std::memcpy(&back_, run + sizeof(Half), sizeof(Half));
      front_ &= kByteIndexes < kept;
      back_ &= kByteIndexes + 16 < kept;
    }

    uint64_t Hash() const {
      const Pair mixed = Pair(front_) + (Pair(back_) << 3) + Pair(back_);
      return (mixed[0] * kOdd + mixed[1]) * kOdd;
    }

    // Returns zero if the two keys are equal, without a branch.
    uint64_t Difference(const RunKey& other) const {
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

  // The bit fields of an entry's `stamp`: the number of pieces, whether their
  // extents are stored, and the id of the model that made the entry.
  static constexpr uint32_t kCountMask = 0x7F;
  static constexpr uint32_t kHasExtents = 0x80;
  static constexpr int kOwnerShift = 8;

  // One cached word and its token ids, in a single 64-byte CPU cache line.
  struct alignas(64) Entry {
    std::array<uint32_t, kSlots> ids;
    uint32_t stamp;
    RunKey key;
  };

  // The extents of an entry's pieces within its word, in 16 bits each. The low
  // byte has the begin offset and a starts-word flag, and the high byte the
  // end.
  struct alignas(32) Extents : std::array<uint32_t, kSlots + 1> {};

  // The cache as one model uses it, by value for the hot loops.
  struct View {
    // 2^bits entries, and a spare one that absorbs the writes of words that
    // must not be cached.
    Entry* entries;
    // Parallel to `entries`, and touched only when offsets are wanted.
    Extents* extents;
    int bits;
    // Whether the model's ids need more than 16 bits.
    bool is_wide;
    // The model's id, already shifted to its position in an entry's `stamp`.
    uint32_t owner;

    uint32_t spare() const { return 1 << bits; }
    uint32_t IndexOf(const RunKey& key) const {
      return key.Hash() >> (64 - bits);
    }
  };

  // Switches the cache to the model whose id is `owner`. Entries made for other
  // models stay in memory, but no longer match.
  void Serve(uint64_t owner, int bits, bool is_wide) {
    // A stamp holds only the low bits of `owner`, so the cache is cleared
    // whenever the high bits change.
    const uint64_t era = owner >> (32 - kOwnerShift);
    if (const size_t size = (size_t{1} << bits) + 1;
        size > entries_.size() || era != era_) {
      entries_ = ZeroedArray<Entry>(size);
      // Each entry is read before it is written, which would fault twice.
      MapPages(entries_.data(), size * sizeof(Entry));
      extents_ = ZeroedArray<Extents>(size);
      era_ = era;
    }
    view_ = {entries_.data(), extents_.data(), bits, is_wide,
             static_cast<uint32_t>(owner << kOwnerShift)};
  }

  View view() const { return view_; }

 private:
  ZeroedArray<Entry> entries_;
  ZeroedArray<Extents> extents_;
  uint64_t era_ = 0;
  View view_ = {};
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_PASSES_SPLIT_CACHE_H_
