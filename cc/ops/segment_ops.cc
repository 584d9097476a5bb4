// The single-step ops that shape rows: trim, combine and pad.

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "cc/core/base/error.h"
#include "cc/core/base/limits.h"
#include "cc/core/rows/combine.h"
#include "cc/core/rows/trim.h"
#include "cc/ops/runtime/context.h"
#include "cc/ops/runtime/ragged.h"
#include "cc/ops/runtime/registry.h"

namespace bertprep::ops {
namespace {

// Divides each row's length limit among N segments. The limits are the op's
// input number 2N, after the segments' values and row splits.
class Budgets {
 public:
  explicit Budgets(const Attrs& attrs)
      : count_(static_cast<int>(attrs.Int("N"))),
        strategy_(ParseTrimStrategy(attrs.String("strategy"))) {}

  int count() const { return count_; }

  // Returns the row splits that each segment has after trimming.
  std::vector<std::vector<int64_t>> Share(
      const Context& context, std::span<const RowSplits> splits) const {
    const size_t rows = splits.front().rows();
    const RowLimits budgets(context.Input(2 * count_, "max_seq_length"), rows);
    std::vector kept(count_, std::vector<int64_t>(rows + 1));
    std::vector<int64_t> lengths(count_);
    for (size_t row = 0; row < rows; ++row) {
      for (int i = 0; i < count_; ++i) lengths[i] = splits[i].size(row);
      Trim(strategy_, budgets[row], lengths);
      for (int i = 0; i < count_; ++i) {
        kept[i][row + 1] = kept[i][row] + lengths[i];
      }
    }
    return kept;
  }

 private:
  int count_;
  TrimStrategy strategy_;
};

// Trims N ragged segments to a shared length limit, keeping the start of each
// row.
class TrimKernel {
 public:
  explicit TrimKernel(const Attrs& attrs) : budgets_(attrs) {}

  void Compute(const Context& context) const {
    const int count = budgets_.count();
    context.WithIntegerTypeOf(0, [&]<typename T>() {
      const RaggedList<T> segments(context, count);
      const auto kept = budgets_.Share(context, segments.splits);
      for (int i = 0; i < count; ++i) {
        const auto out = context.VectorOutput<T>(i, kept[i].back());
        for (size_t row = 0; row < segments.rows(); ++row) {
          std::copy_n(segments.Row(i, row).begin(),
                      kept[i][row + 1] - kept[i][row],
                      out.begin() + kept[i][row]);
        }
        context.CopyToOutput<int64_t>(count + i, kept[i]);
      }
    });
  }

 private:
  Budgets budgets_;
};

// Outputs, for each segment, a mask of the items that trimming would keep. It
// needs only the segments' sizes and row splits, and not their values.
class TrimMaskKernel {
 public:
  explicit TrimMaskKernel(const Attrs& attrs) : budgets_(attrs) {}

  void Compute(const Context& context) const {
    const int count = budgets_.count();
    std::vector<RowSplits> splits;
    for (int i = 0; i < count; ++i) {
      splits.emplace_back(context.Input(count + i, "row_splits"),
                          context.Input(i, "sizes").Scalar<int64_t>());
      splits.back().CheckRows(splits.front().rows());
    }
    const auto kept = budgets_.Share(context, splits);
    for (int i = 0; i < count; ++i) {
      const size_t rows = splits[i].rows();
      const auto mask = context.VectorOutput<bool>(i, splits[i].begin(rows));
      for (size_t row = 0; row < rows; ++row) {
        MarkPresent(kept[i][row + 1] - kept[i][row], splits[i].Row(mask, row));
      }
    }
  }

 private:
  Budgets budgets_;
};

// Concatenates each row's segments, with `start` before them and `separator`
// after each. Either may be empty.
class CombineKernel {
 public:
  explicit CombineKernel(const Attrs& attrs)
      : count_(static_cast<int>(attrs.Int("N"))) {}

  void Compute(const Context& context) const {
    context.WithIntegerTypeOf(0, [&]<typename T>() {
      const RaggedList<T> segments(context, count_);
      const auto start = context.Input(2 * count_, "start").Flat<const T>();
      const auto separator =
          context.Input(2 * count_ + 1, "separator").Flat<const T>();
      size_t size = CheckedOutputSize(segments.rows(),
                                      start.size() + count_ * separator.size());
      for (const auto& values : segments.values) size += values.size();

      const auto ids = context.VectorOutput<T>(0, size);
      const auto segment_ids = context.VectorOutput<T>(1, size);
      const auto splits = context.VectorOutput<int64_t>(2, segments.rows() + 1);
      std::vector<std::span<const T>> parts(count_);
      splits[0] = 0;
      for (size_t row = 0; row < segments.rows(); ++row) {
        for (int i = 0; i < count_; ++i) parts[i] = segments.Row(i, row);
        splits[row + 1] =
            splits[row] + Combine<T, T>(parts, start, separator,
                                        ids.subspan(splits[row]),
                                        segment_ids.subspan(splits[row]));
      }
    });
  }

 private:
  int count_;
};

// Truncates or pads each ragged row to one length, and outputs the mask too.
class PadKernel {
 public:
  explicit PadKernel(const Attrs& /*attrs*/) {}

  static void Compute(const Context& context) {
    context.WithIntegerTypeOf(0, [&]<typename T>() {
      const RaggedList<T> input(context, 1);
      const int64_t width =
          context.Input(2, "max_seq_length").Scalar<int64_t>();
      const T padding = context.Input(3, "pad_value").Scalar<T>();
      if (width < 0) {
        Refuse("max_seq_length=", width, " is negative; use 0 or more.");
      }
      const Shape shape{static_cast<int64_t>(input.rows()), width};
      const auto padded = context.Output<T>(0, shape);
      const auto mask = context.Output<T>(1, shape);
      for (size_t row = 0; row < input.rows(); ++row) {
        const auto values = input.Row(0, row);
        const auto out = padded.subspan(row * width, width);
        const size_t size = std::min(values.size(), out.size());
        std::copy_n(values.begin(), size, out.begin());
        Pad(size, padding, out);
        MarkPresent(size, mask.subspan(row * width, width));
      }
    });
  }
};

const bool kTrim = Register<TrimKernel>({
    .name = "BertprepTrim",
    .inputs = {"values: N * T", "row_splits: N * int64",
               "max_seq_length: int64"},
    .outputs = {"kept_values: N * T", "kept_splits: N * int64"},
    .attrs = {"N: int >= 1", "T: {int32, int64}", "strategy: string"},
});

const bool kTrimMask = Register<TrimMaskKernel>({
    .name = "BertprepTrimMask",
    .inputs = {"sizes: N * int64", "row_splits: N * int64",
               "max_seq_length: int64"},
    .outputs = {"masks: N * bool"},
    .attrs = {"N: int >= 1", "strategy: string"},
});

const bool kCombine = Register<CombineKernel>({
    .name = "BertprepCombine",
    .inputs = {"values: N * T", "row_splits: N * int64", "start: T",
               "separator: T"},
    .outputs = {"ids: T", "segment_ids: T", "combined_splits: int64"},
    .attrs = {"N: int >= 1", "T: {int32, int64}"},
});

const bool kPad = Register<PadKernel>({
    .name = "BertprepPad",
    .inputs = {"values: T", "row_splits: int64", "max_seq_length: int64",
               "pad_value: T"},
    .outputs = {"padded: T", "mask: T"},
    .attrs = {"T: {int32, int64}"},
});

}  // namespace
}  // namespace bertprep::ops
