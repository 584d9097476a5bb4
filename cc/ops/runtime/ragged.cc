#include "cc/ops/runtime/ragged.h"

#include <algorithm>
#include <utility>

#include "cc/core/base/error.h"
#include "cc/core/base/limits.h"

namespace bertprep::ops {

RowSplits::RowSplits(const Tensor& tensor, size_t value_count)
    : splits_(tensor.Vector<int64_t>()) {
  // Refuse more than 2^31 values, so that an index fits in 32 bits.
  CheckedOutputSize(value_count, 1);
  if (splits_.empty() || splits_.front() != 0 ||
      std::cmp_not_equal(splits_.back(), value_count) ||
      !std::ranges::is_sorted(splits_)) {
    Refuse(tensor.name(), " must start at 0, never fall, and end at the ",
           value_count, " values that it divides.");
  }
}

void RowSplits::CheckRows(size_t expected) const {
  if (rows() != expected) {
    Refuse("the inputs have ", expected, " and ", rows(),
           " rows; give each the same batch size.");
  }
}

ItemSplits::ItemSplits(const Tensor& tensor, size_t value_count)
    : splits_(tensor.Vector<int64_t>()),
      count_(splits_.empty() ? value_count
                             : RowSplits(tensor, value_count).rows()) {}

RowLimits::RowLimits(const Tensor& tensor, size_t rows)
    : limits_(tensor.Flat<const int64_t>()) {
  if (limits_.size() != 1 && limits_.size() != rows) {
    Refuse(tensor.name(), " has shape ", ToString(tensor.shape()),
           "; give one number, or one for each of the ", rows, " rows.");
  }
}

int64_t RowLimits::operator[](size_t row) const {
  return std::max<int64_t>(limits_[limits_.size() == 1 ? 0 : row], 0);
}

}  // namespace bertprep::ops
