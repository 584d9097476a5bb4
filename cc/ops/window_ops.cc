// The op that writes rows for fine-tuning.

#include <cstdint>
#include <vector>

#include "cc/core/base/error.h"
#include "cc/core/base/limits.h"
#include "cc/core/rows/windows.h"
#include "cc/ops/runtime/context.h"
#include "cc/ops/runtime/ragged.h"
#include "cc/ops/runtime/registry.h"
#include "cc/ops/runtime/vocab_input.h"

namespace bertprep::ops {
namespace {

// Makes rows for fine-tuning, optionally with sliding windows and offsets.
//
// - Each segment is a vector of texts. Its `word_splits` are row splits if the
//   texts are words, and are otherwise empty.
// - The width is the first of `buckets` that fits every row, or else the
//   longest row rounded up to a multiple of `width_step`.
// - -1 disables `stride`, `max_windows` or `max_query_length`.
// - An optional output that was not requested is empty. `truncated` is a list
//   of zero or one tensors, so that graphs saved without it still load.
class WindowsKernel {
 public:
  explicit WindowsKernel(const Attrs& attrs)
      : vocab_(attrs),
        segment_count_(static_cast<int>(attrs.Int("N"))),
        buckets_(attrs.Ints("buckets")),
        width_step_(attrs.Int("width_step")),
        options_{.rows = {attrs.Int("max_seq_length"),
                          ParseTrimStrategy(attrs.String("trim"))},
                 .prefix = attrs.String("prefix"),
                 .with_offsets = attrs.Bool("with_offsets"),
                 .counts_characters = attrs.Bool("counts_characters"),
                 .with_word_ids = attrs.Bool("with_word_ids"),
                 .with_sequence_ids = attrs.Bool("with_sequence_ids"),
                 .with_truncated = attrs.Int("with_truncated") > 0} {
    if (const int64_t stride = attrs.Int("stride"); stride >= 0)
      options_.stride = stride;
    if (const int64_t most = attrs.Int("max_windows"); most >= 0) {
      if (!options_.stride || most == 0 || most > kMaxRowLength)
        Refuse("max_windows needs a stride, and is 1 to ", kMaxRowLength, ".");
      options_.max_windows = most;
    }
    if (const int64_t most = attrs.Int("max_query_length"); most >= 0) {
      options_.query_cut = {static_cast<size_t>(most),
                            attrs.Bool("cuts_only_to_fit")};
    }
    if (attrs.Int("with_truncated") > 1) Refuse("with_truncated is 0 or 1.");
    options_.rows.Check(segment_count_);
    for (const int64_t bucket : buckets_) {
      if (bucket > options_.rows.max_seq_length)
        Refuse("the bucket ", bucket, " is wider than max_seq_length.");
    }
    if (options_.rows.max_seq_length % width_step_ != 0) {
      Refuse("width_step=", width_step_, " does not divide max_seq_length.");
    }
  }

  void Compute(const Context& context) const {
    const auto compiled = vocab_.Get(context);
    std::vector<SegmentTexts> segments;
    for (int i = 0; i < segment_count_; ++i) {
      SegmentTexts& segment = segments.emplace_back();
      segment.texts = context.Input(1 + i, "texts").Strings();
      const Tensor splits =
          context.Input(1 + segment_count_ + i, "word_splits");
      if (splits.shape() != Shape{0}) {
        segment.word_splits = RowSplits(splits, segment.texts.size()).span();
      }
    }
    const Windows windows(*compiled, segments, options_);
    const size_t width = windows.Width(buckets_, width_step_);
    const Shape shape = {std::ssize(windows.examples()),
                         static_cast<int64_t>(width)};
    context.WithIntegerTypeOf(0, [&]<typename T>() {
      const auto extra = [&](int index, bool is_wanted, const Shape& full) {
        return context.Output<T>(index, is_wanted ? full : Shape{0});
      };
      windows.Write<T>(
          width,
          {context.Output<T>(0, shape), context.Output<T>(1, shape),
           context.Output<T>(2, shape)},
          {extra(3, options_.with_offsets, {shape[0], shape[1], 2}),
           extra(4, options_.with_word_ids, shape),
           extra(5, options_.with_sequence_ids, shape)});
      context.CopyToOutput<T>(6, windows.examples());
      if (options_.with_truncated)
        context.CopyToOutput<T>(7, windows.truncated());
    });
  }

 private:
  VocabInput vocab_;
  int segment_count_;
  std::vector<int64_t> buckets_;
  int64_t width_step_;
  WindowOptions options_;
};

const bool kWindows = Register<WindowsKernel>({
    .name = "BertprepWindows",
    .inputs = {"vocab: string", "texts: N * string", "word_splits: N * int64"},
    .outputs = {"ids: T", "mask: T", "segment_ids: T", "offsets: T",
                "word_ids: T", "sequence_ids: T", "example_index: T",
                "truncated: with_truncated * T"},
    .attrs = {"N: int >= 1", "T: {int32, int64}", "vocab_digest: string",
              "max_seq_length: int", "trim: string", "width_step: int >= 1",
              "stride: int >= -1", "with_offsets: bool", "with_word_ids: bool",
              "with_sequence_ids: bool", "counts_characters: bool",
              "max_query_length: int >= -1 = -1",
              "cuts_only_to_fit: bool = false", "with_truncated: int >= 0 = 0",
              "prefix: string = ''", "buckets: list(int) = []",
              "max_windows: int >= -1 = -1"},
});

}  // namespace
}  // namespace bertprep::ops
