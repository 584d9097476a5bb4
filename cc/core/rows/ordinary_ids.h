#ifndef BERTPREP_CC_CORE_ROWS_ORDINARY_IDS_H_
#define BERTPREP_CC_CORE_ROWS_ORDINARY_IDS_H_

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "cc/core/vocab/vocab.h"

namespace bertprep {

// Fast queries about the ids that are not special. Special tokens lie near the
// ends of a vocabulary, so one range holds nearly all the other ids, and a
// comparison with that range replaces a load from the vocabulary's tables.
class OrdinaryIds {
 public:
  explicit OrdinaryIds(const Vocab& vocab) : vocab_(vocab) {
    const auto count = static_cast<uint32_t>(vocab.ordinary_count());
    if (count == 0) return;
    const auto specials_before = [&](uint32_t index) {
      return vocab.OrdinaryId(index) - index;
    };
    // A binary search from both sides for the range around the median id.
    const uint32_t specials = specials_before(count / 2);
    uint32_t end = count / 2;
    first_index_ = count / 2;
    for (uint32_t step = std::bit_floor(count); step > 0; step /= 2) {
      if (step <= first_index_ &&
          specials_before(first_index_ - step) == specials)
        first_index_ -= step;
      if (end + step < count && specials_before(end + step) == specials)
        end += step;
    }
    first_id_ = first_index_ + specials;
    size_ = end + 1 - first_index_;
  }

  // Returns the `index`-th id that is not special, as Vocab::OrdinaryId does.
  int32_t At(size_t index) const {
    const size_t offset = index - first_index_;
    return offset < size_ ? static_cast<int32_t>(first_id_ + offset)
                          : vocab_.OrdinaryId(index);
  }

  // Calls `visit(begin, end)` for each maximal run of positions in `ids` that
  // holds no special token, in order.
  template <typename T, typename Visit>
  void ForEachRun(std::span<const T> ids, Visit visit) const {
    size_t begin = 0;
    for (size_t first = 0; first < ids.size(); first += kBlockSize) {
      for (uint32_t bits = BitsOutsideRange(ids, first); bits != 0;
           bits &= bits - 1) {
        const size_t position = first + std::countr_zero(bits);
        if (!vocab_.IsSpecial(static_cast<int32_t>(ids[position]))) continue;
        if (begin < position) visit(begin, position);
        begin = position + 1;
      }
    }
    if (begin < ids.size()) visit(begin, ids.size());
  }

 private:
  static constexpr size_t kBlockSize = 32;

  // Returns a bit for each of up to 32 ids from `first` on, which is set if the
  // id is outside the main range of ordinary ids, and so might be special.
  template <typename T>
  uint32_t BitsOutsideRange(std::span<const T> ids, size_t first) const {
    if (ids.size() < kBlockSize)
      return BitsOutsideRange(ids.data(), ids.size());
    // The last block overlaps the one before it, so the loop has a fixed
    // length.
    const size_t start = std::min(first, ids.size() - kBlockSize);
    return BitsOutsideRange(&ids[start], kBlockSize) >> (first - start);
  }

  template <typename T>
  uint32_t BitsOutsideRange(const T* ids, size_t count) const {
    // A table, since SSE2 has no shift that differs from lane to lane.
    static constexpr auto kBits = [] {
      std::array<uint32_t, kBlockSize> bits = {};
      for (size_t i = 0; i < kBlockSize; ++i) bits[i] = uint32_t{1} << i;
      return bits;
    }();
    uint32_t bits = 0;
    for (size_t i = 0; i < count; ++i) {
      const bool is_outside =
          static_cast<uint32_t>(ids[i]) - first_id_ >= size_;
      bits |= kBits[i] & -uint32_t{is_outside};
    }
    return bits;
  }

  const Vocab& vocab_;
  // The index of the range's first id among the ids that are not special.
  uint32_t first_index_ = 0;
  uint32_t first_id_ = 0;
  uint32_t size_ = 0;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_ROWS_ORDINARY_IDS_H_
