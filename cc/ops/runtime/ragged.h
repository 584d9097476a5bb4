#ifndef BERTPREP_CC_OPS_RUNTIME_RAGGED_H_
#define BERTPREP_CC_OPS_RUNTIME_RAGGED_H_

// Validated views of the op inputs that describe ragged tensors.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "cc/ops/runtime/context.h"

namespace bertprep::ops {

// Row i holds the values from splits[i] up to splits[i + 1].
class RowSplits {
 public:
  // Refuses splits that do not start at 0, end at `value_count` and never
  // decrease.
  RowSplits(const Tensor& tensor, size_t value_count);

  std::span<const int64_t> span() const { return splits_; }
  size_t rows() const { return splits_.size() - 1; }
  size_t begin(size_t row) const { return splits_[row]; }
  size_t size(size_t row) const { return splits_[row + 1] - splits_[row]; }

  template <typename T>
  std::span<T> Row(std::span<T> values, size_t row) const {
    return values.subspan(begin(row), size(row));
  }

  // Refuses the splits unless they have `expected` rows.
  void CheckRows(size_t expected) const;

 private:
  std::span<const int64_t> splits_;
};

// Groups values into items, such as pieces into words. The input is row splits,
// or an empty vector if each value is an item by itself.
class ItemSplits {
 public:
  ItemSplits(const Tensor& tensor, size_t value_count);

  size_t count() const { return count_; }
  bool are_single_values() const { return splits_.empty(); }
  // Returns the index of an item's first value. `item` may be `count()`, which
  // gives the end.
  size_t begin(size_t item) const {
    return splits_.empty() ? item : splits_[item];
  }
  size_t size(size_t item) const { return begin(item + 1) - begin(item); }

 private:
  std::span<const int64_t> splits_;
  size_t count_;
};

// A limit for each row of a batch, given as one number for all rows or as one
// for each.
class RowLimits {
 public:
  // A limit below zero counts as zero.
  RowLimits(const Tensor& tensor, size_t rows);

  int64_t operator[](size_t row) const;

 private:
  std::span<const int64_t> limits_;
};

// N ragged tensors with equally many rows, read from an op's first 2N inputs:
// all the values, and then all the row splits.
template <typename T>
struct RaggedList {
  RaggedList(const Context& context, int count) {
    for (int i = 0; i < count; ++i) {
      values.push_back(context.Input(i, "values").Vector<T>());
      splits.emplace_back(context.Input(count + i, "row_splits"),
                          values.back().size());
      splits.back().CheckRows(rows());
    }
  }

  size_t rows() const { return splits.front().rows(); }
  std::span<const T> Row(size_t segment, size_t row) const {
    return splits[segment].Row(values[segment], row);
  }

  std::vector<std::span<const T>> values;
  std::vector<RowSplits> splits;
};

}  // namespace bertprep::ops

#endif  // BERTPREP_CC_OPS_RUNTIME_RAGGED_H_
