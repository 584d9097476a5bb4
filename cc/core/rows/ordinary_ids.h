#ifndef BERTPREP_CC_CORE_ROWS_ORDINARY_IDS_H_
#define BERTPREP_CC_CORE_ROWS_ORDINARY_IDS_H_

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "cc/core/passes/row_backend.h"
#include "cc/core/vocab/vocab.h"

namespace bertprep {

// Fast queries about the ids that are not special. Special tokens lie near the
// ends of a vocabulary, so one range holds nearly all the other ids, and a
// comparison with that range replaces a load from the vocabulary's tables.
class OrdinaryIds {
 public:
  OrdinaryIds(const Vocab& vocab, const RowBackend& backend)
      : vocab_(vocab), backend_(backend) {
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
    main_ = {first_index_ + specials, end + 1 - first_index_};
  }

  // Returns the `index`-th id that is not special, as Vocab::OrdinaryId does.
  int32_t At(size_t index) const {
    const size_t offset = index - first_index_;
    return offset < main_.size ? static_cast<int32_t>(main_.first + offset)
                               : vocab_.OrdinaryId(index);
  }

  // Lists the positions among the first `length` of `row` that hold no special
  // token. The list is valid until the next call.
  template <typename T>
  std::span<int32_t> PositionsIn(std::span<const T> row, size_t length) {
    if (positions_.size() < length + RowBackend::kSlack) {
      positions_.resize(length + RowBackend::kSlack);
      outside_.resize(positions_.size());
    }
    size_t count = backend_.PartitionPositions(
        row, length, main_, positions_.data(), outside_.data());
    const auto is_special = [&](int32_t position) {
      return vocab_.IsSpecial(static_cast<int32_t>(row[position]));
    };
    if (!std::ranges::all_of(std::span(outside_).first(length - count),
                             is_special)) [[unlikely]] {
      count = 0;
      for (int32_t i = 0; std::cmp_less(i, length); ++i) {
        if (!is_special(i)) positions_[count++] = i;
      }
    }
    return std::span(positions_).first(count);
  }

 private:
  const Vocab& vocab_;
  const RowBackend& backend_;
  IdInterval main_;  // The range that holds nearly all the ordinary ids.
  // The index of that range's first id among the ids that are not special.
  uint32_t first_index_ = 0;
  std::vector<int32_t> positions_;
  std::vector<int32_t> outside_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_ROWS_ORDINARY_IDS_H_
