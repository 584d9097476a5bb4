#ifndef BERTPREP_CC_CORE_ROWS_POSITION_SET_H_
#define BERTPREP_CC_CORE_ROWS_POSITION_SET_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "cc/core/passes/row_backend.h"

namespace bertprep {

// A bit set of a row's positions. It sorts them with no comparison to
// mispredict.
class PositionSet {
 public:
  explicit PositionSet(const RowBackend& backend) : backend_(backend) {}

  // Makes room for a row of `width`. The set must be empty.
  void Reserve(size_t width) {
    words_.resize((width + 63) / 64);
    positions_.resize(width + RowBackend::kSlack);
  }

  void Add(size_t position) {
    words_[position / 64] |= uint64_t{1} << position % 64;
  }

  void AddRange(size_t first, size_t count) {
    for (size_t i = first; i < first + count; ++i) Add(i);
  }

  // Empties the set. Returns its positions in rising order, valid until the
  // next call.
  std::span<const int32_t> Take() {
    return {positions_.data(), backend_.take_bits(words_, positions_.data())};
  }

 private:
  const RowBackend& backend_;
  std::vector<uint64_t> words_;
  std::vector<int32_t> positions_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_ROWS_POSITION_SET_H_
