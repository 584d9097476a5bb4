// The ops that write model inputs, from texts, packed examples or rows of ids.

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "cc/core/base/error.h"
#include "cc/core/base/limits.h"
#include "cc/core/rows/packed_rows.h"
#include "cc/core/rows/preprocess.h"
#include "cc/ops/runtime/context.h"
#include "cc/ops/runtime/registry.h"
#include "cc/ops/runtime/seed_input.h"
#include "cc/ops/runtime/vocab_input.h"

namespace bertprep::ops {
namespace {

// An op's text inputs, one for each segment. They must all be scalars, or all
// have the shape [batch] or [batch, 1].
class Segments {
 public:
  Segments(const Context& context, int first_input) {
    for (int i = first_input; i < context.input_count(); ++i) {
      const Tensor tensor = context.Input(i, "texts");
      const Shape shape = tensor.shape();
      if (shape.size() > 2 || (shape.size() == 2 && shape[1] != 1)) {
        Refuse("a text has shape ", ToString(shape),
               "; use a scalar, [batch] or [batch, 1].");
      }
      if (i > first_input && is_batch_ == shape.empty()) {
        Refuse("one segment is a scalar and another a batch; give each the ",
               "same batch size.");
      }
      is_batch_ = !shape.empty();
      texts_.push_back({tensor.Strings()});
    }
    rows_ = static_cast<int64_t>(CommonSize(texts()));
  }

  TextBatch texts() const { return texts_; }

  Shape OutputShape(int64_t width) const {
    return is_batch_ ? Shape{rows_, width} : Shape{width};
  }

 private:
  std::vector<SegmentTexts> texts_;
  bool is_batch_ = false;
  int64_t rows_ = 0;
};

RowOptions ReadRowOptions(const Attrs& attrs) {
  const RowOptions options{attrs.Int("max_seq_length"),
                           ParseTrimStrategy(attrs.String("trim")),
                           attrs.Bool("segmented")};
  options.Check(attrs.Int("N"));
  return options;
}

template <typename T>
ModelInputs<T> AllocateInputs(const Context& context, const Shape& shape) {
  return {context.Output<T>(0, shape), context.Output<T>(1, shape),
          context.Output<T>(2, shape)};
}

// Tokenizes, trims and pads texts. With the attribute `segmented`, an id that
// continues a word carries the flag kJoinsWord, so the ids must go only to a
// BertprepMask that has the same attribute.
class PreprocessKernel {
 public:
  explicit PreprocessKernel(const Attrs& attrs)
      : vocab_(attrs), options_(ReadRowOptions(attrs)) {}

  void Compute(const Context& context) const {
    const auto compiled = vocab_.Get(context);
    const Segments segments(context, 1);
    const Shape shape = segments.OutputShape(options_.max_seq_length);
    context.WithIntegerTypeOf(0, [&]<typename T>() {
      Preprocess<T>(*compiled, segments.texts(), options_,
                    AllocateInputs<T>(context, shape), std::nullopt);
    });
  }

 private:
  VocabInput vocab_;
  RowOptions options_;
};

MaskOptions ReadMaskOptions(const Attrs& attrs, int64_t max_predictions,
                            double mask_rate) {
  MaskOptions options{.max_predictions = max_predictions,
                      .mask_rate = mask_rate,
                      .replacement = {attrs.Decimal("mask_token_rate"),
                                      attrs.Decimal("random_token_rate")},
                      .whole_word = attrs.Bool("whole_word"),
                      .dense_labels = attrs.Bool("dense_labels"),
                      .span_lengths = attrs.Decimals("span_lengths"),
                      .is_segmented = attrs.Bool("segmented")};
  options.Check();
  return options;
}

// What the masking ops share: their attributes, inputs 1 and 2 (the seed and
// the epoch), and outputs 3 to 5 (positions, labels and weights).
struct Masking {
  explicit Masking(const Attrs& attrs)
      : Masking(attrs, attrs.Int("max_predictions"),
                attrs.Decimal("mask_rate")) {}
  Masking(const Attrs& attrs, int64_t max_predictions, double mask_rate)
      : options(ReadMaskOptions(attrs, max_predictions, mask_rate)),
        seed(attrs) {}

  template <typename T>
  MaskingJob<T> Job(const Context& context, const Shape& inputs) const {
    Shape chosen = inputs;
    Shape labels = inputs;
    chosen.back() = options.max_predictions;
    labels.back() = options.LabelWidth(inputs.back());
    return {options,
            seed.Get(context, 1),
            {context.Output<T>(3, chosen), context.Output<T>(4, labels),
             context.Output<float>(5, chosen)}};
  }

  MaskOptions options;
  SeedInput seed;
};

class PretrainPreprocessKernel {
 public:
  explicit PretrainPreprocessKernel(const Attrs& attrs)
      : vocab_(attrs), options_(ReadRowOptions(attrs)), masking_(attrs) {}

  void Compute(const Context& context) const {
    const auto compiled = vocab_.Get(context);
    const Segments segments(context, 3);
    const Shape shape = segments.OutputShape(options_.max_seq_length);
    context.WithIntegerTypeOf(0, [&]<typename T>() {
      const ModelInputs<T> inputs = AllocateInputs<T>(context, shape);
      Preprocess<T>(*compiled, segments.texts(), options_, inputs,
                    masking_.Job<T>(context, shape));
    });
  }

 private:
  VocabInput vocab_;
  RowOptions options_;
  Masking masking_;
};

// Pads and masks the examples that BertprepStoreExamples outputs. The outputs
// `position_ids` and `document_ids` are empty if `first_position` is -1.
class ExampleRowsKernel {
 public:
  explicit ExampleRowsKernel(const Attrs& attrs)
      : vocab_(attrs),
        segment_count_(attrs.Int("segment_count")),
        length_(attrs.Int("max_seq_length")),
        first_position_(attrs.Int("first_position")),
        masking_(attrs) {
    RowOptions{length_}.Check(segment_count_);
    if (first_position_ > kMaxRowLength << 10)
      Refuse("first_position is too large.");
  }

  void Compute(const Context& context) const {
    const auto compiled = vocab_.Get(context);
    const auto ids = context.Input(3, "packed_ids").Vector<int32_t>();
    const auto splits = context.Input(4, "segment_splits").Vector<int64_t>();
    if (splits.size() % segment_count_ != 1 % segment_count_ ||
        splits.empty() || !std::ranges::is_sorted(splits) ||
        splits.front() < 0 || std::cmp_greater(splits.back(), ids.size())) {
      Refuse("segment_splits must rise within the ids, and make examples of ",
             segment_count_, ".");
    }
    const Shape shape = {
        static_cast<int64_t>((splits.size() - 1) / segment_count_), length_};
    const Shape numbered = first_position_ < 0 ? Shape{0} : shape;
    context.WithIntegerTypeOf(0, [&]<typename T>() {
      const ModelInputs<T> inputs = AllocateInputs<T>(context, shape);
      PadAndMask<T>(compiled->vocab, ids, splits, segment_count_, length_,
                    inputs, masking_.Job<T>(context, shape));
      const auto position_ids = context.Output<T>(6, numbered);
      const auto document_ids = context.Output<T>(7, numbered);
      if (first_position_ < 0) return;
      NumberDocuments<T>(compiled->vocab.options(), inputs, length_,
                         static_cast<T>(first_position_), position_ids,
                         document_ids);
    });
  }

 private:
  VocabInput vocab_;
  size_t segment_count_;
  int64_t length_;
  int64_t first_position_;
  Masking masking_;
};

// Reads a rate as the decimal that the user wrote: the float 0.15f gives the
// double 0.15, and not 0.15000000596.
double ReadRate(const Tensor& rate) {
  if (rate.Holds<double>()) return rate.Scalar<double>();
  std::array<char, 32> digits = {};
  char* const begin = digits.data();
  const auto written =
      std::to_chars(begin, begin + digits.size(), rate.Scalar<float>());
  return ParseDecimal(rate.name(), {begin, written.ptr});
}

// Masks rows of ids. The rate and the width of the rows are known only at run
// time, so `max_predictions` has two special values: -1 means ceil(rate *
// width), and -2 means the whole width.
class MaskKernel {
 public:
  explicit MaskKernel(const Attrs& attrs)
      : vocab_(attrs),
        max_predictions_(attrs.Int("max_predictions")),
        masking_(attrs, 0, 0) {}

  void Compute(const Context& context) const {
    const auto compiled = vocab_.Get(context);
    const Tensor ids = context.Input(4, "rows");
    const Shape shape = ids.shape();
    if (shape.empty() || shape.size() > 2) {
      Refuse("rows has shape ", ToString(shape),
             "; use [length] or [batch, length].");
    }
    const auto beside = [&](int index, std::string_view name) {
      const Tensor tensor = context.Input(index, name);
      if (tensor.shape() != shape && tensor.shape() != Shape{0}) {
        Refuse(name, " has shape ", ToString(tensor.shape()), " and the ids ",
               ToString(shape), "; give both the same.");
      }
      return tensor.Flat<const int64_t>();
    };
    const auto width = static_cast<size_t>(shape.back());
    const GivenRows rows = {
        shape.size() == 2 ? static_cast<size_t>(shape.front()) : 1, width,
        ids.Flat<const int64_t>(), beside(5, "the mask"),
        beside(6, "word_ids")};

    Masking masking = masking_;
    MaskOptions& options = masking.options;
    options.mask_rate = ReadRate(context.Input(3, "mask_rate"));
    options.Check();
    options.max_predictions =
        max_predictions_ == -2 ? shape.back() : max_predictions_;
    if (max_predictions_ == -1)
      options.max_predictions =
          static_cast<int64_t>(CeilShare(width, options.mask_rate));
    options.Check();
    context.WithIntegerTypeOf(0, [&]<typename T>() {
      const ModelInputs<T> inputs = AllocateInputs<T>(context, shape);
      MaskRows<T>(compiled->vocab, rows, inputs,
                  masking.Job<T>(context, shape));
    });
  }

 private:
  VocabInput vocab_;
  int64_t max_predictions_;
  Masking masking_;
};

const bool kPreprocess = Register<PreprocessKernel>({
    .name = "BertprepPreprocess",
    .inputs = {"vocab: string", "texts: N * string"},
    .outputs = {"ids: T", "mask: T", "segment_ids: T"},
    .attrs = {"N: int >= 1", "T: {int32, int64}", "vocab_digest: string",
              "max_seq_length: int", "trim: string", "segmented: bool = false"},
});

const bool kPretrainPreprocess = Register<PretrainPreprocessKernel>({
    .name = "BertprepPretrainPreprocess",
    .inputs = {"vocab: string", "seed: int64", "epoch: int64",
               "texts: N * string"},
    .outputs = {"ids: T", "mask: T", "segment_ids: T", "positions: T",
                "labels: T", "weights: float"},
    .attrs = {"N: int >= 1", "T: {int32, int64}", "vocab_digest: string",
              "max_seq_length: int", "trim: string", "max_predictions: int",
              "mask_rate: string", "mask_token_rate: string",
              "random_token_rate: string", "whole_word: bool",
              "dense_labels: bool", "seed_is_fresh: bool",
              "span_lengths: string = ''", "segmented: bool = false"},
});

const bool kExampleRows = Register<ExampleRowsKernel>({
    .name = "BertprepExampleRows",
    .inputs = {"vocab: string", "seed: int64", "epoch: int64",
               "packed_ids: int32", "segment_splits: int64"},
    .outputs = {"ids: T", "mask: T", "segment_ids: T", "positions: T",
                "labels: T", "weights: float", "position_ids: T",
                "document_ids: T"},
    .attrs = {"segment_count: int >= 1", "first_position: int >= -1",
              "T: {int32, int64}", "vocab_digest: string",
              "max_seq_length: int", "max_predictions: int",
              "mask_rate: string", "mask_token_rate: string",
              "random_token_rate: string", "whole_word: bool",
              "dense_labels: bool", "seed_is_fresh: bool",
              "span_lengths: string = ''", "segmented: bool = false"},
});

const bool kMask = Register<MaskKernel>({
    .name = "BertprepMask",
    .inputs = {"vocab: string", "seed: int64", "epoch: int64", "mask_rate: R",
               "rows: int64", "present: int64", "word_ids: int64"},
    .outputs = {"ids: T", "mask: T", "segment_ids: T", "positions: T",
                "labels: T", "weights: float"},
    .attrs = {"R: {float, double}", "T: {int32, int64}", "vocab_digest: string",
              "max_predictions: int >= -2", "mask_token_rate: string",
              "random_token_rate: string", "whole_word: bool",
              "dense_labels: bool", "seed_is_fresh: bool",
              "span_lengths: string", "segmented: bool = false"},
});

}  // namespace
}  // namespace bertprep::ops
