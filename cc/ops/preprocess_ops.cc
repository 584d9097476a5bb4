// The ops that write model inputs, from texts or from packed examples.

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "cc/core/base/error.h"
#include "cc/core/rows/preprocess.h"
#include "cc/ops/runtime/context.h"
#include "cc/ops/runtime/ragged.h"
#include "cc/ops/runtime/registry.h"
#include "cc/ops/runtime/seed_input.h"
#include "cc/ops/runtime/vocab_input.h"

namespace bertprep::ops {
namespace {

// The texts of each segment: all scalars, or each [batch] or [batch, 1].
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
      texts_.push_back(tensor.Strings());
    }
    rows_ = static_cast<int64_t>(RowCount(texts_));
  }

  TextBatch texts() const { return texts_; }

  Shape OutputShape(int64_t width) const {
    return is_batch_ ? Shape{rows_, width} : Shape{width};
  }

 private:
  std::vector<std::vector<std::string_view>> texts_;
  bool is_batch_ = false;
  int64_t rows_ = 0;
};

RowOptions ReadRowOptions(const Attrs& attrs) {
  const RowOptions options{attrs.Int("max_seq_length"),
                           ParseTrimStrategy(attrs.String("trim"))};
  options.Check(attrs.Int("N"));
  return options;
}

template <typename T>
ModelInputs<T> AllocateInputs(const Context& context, const Shape& shape) {
  return {context.Output<T>(0, shape), context.Output<T>(1, shape),
          context.Output<T>(2, shape)};
}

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

// The attributes, inputs 1 and 2, and outputs 3 to 5 of an op that masks.
class Masking {
 public:
  explicit Masking(const Attrs& attrs)
      : options_{.max_predictions = attrs.Int("max_predictions"),
                 .mask_rate = attrs.Decimal("mask_rate"),
                 .replacement = {attrs.Decimal("mask_token_rate"),
                                 attrs.Decimal("random_token_rate")},
                 .whole_word = attrs.Bool("whole_word"),
                 .dense_labels = attrs.Bool("dense_labels")},
        seed_(attrs) {
    options_.Check();
  }

  template <typename T>
  MaskingJob<T> Job(const Context& context, const Shape& inputs) const {
    Shape chosen = inputs;
    Shape labels = inputs;
    chosen.back() = options_.max_predictions;
    labels.back() = options_.LabelWidth(inputs.back());
    return {options_,
            seed_.Get(context, 1),
            {context.Output<T>(3, chosen), context.Output<T>(4, labels),
             context.Output<float>(5, chosen)}};
  }

 private:
  MaskOptions options_;
  SeedInput seed_;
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

// Takes what BertprepPackExamples gives.
class PadAndMaskKernel {
 public:
  explicit PadAndMaskKernel(const Attrs& attrs)
      : vocab_(attrs),
        segment_count_(attrs.Int("segment_count")),
        length_(attrs.Int("max_seq_length")),
        masking_(attrs) {
    RowOptions{length_}.Check(segment_count_);
  }

  void Compute(const Context& context) const {
    const auto compiled = vocab_.Get(context);
    const auto ids = context.Input(3, "packed_ids").Vector<int32_t>();
    const RowSplits splits(context.Input(4, "segment_splits"), ids.size());
    if (splits.rows() % segment_count_ != 0) {
      Refuse(splits.rows(), " segments do not make examples of ",
             segment_count_, ".");
    }
    const Shape shape = {static_cast<int64_t>(splits.rows() / segment_count_),
                         length_};
    context.WithIntegerTypeOf(0, [&]<typename T>() {
      const ModelInputs<T> inputs = AllocateInputs<T>(context, shape);
      PadAndMask<T>(compiled->vocab, ids, splits.span(), segment_count_,
                    length_, inputs, masking_.Job<T>(context, shape));
    });
  }

 private:
  VocabInput vocab_;
  size_t segment_count_;
  int64_t length_;
  Masking masking_;
};

const bool kPreprocess = Register<PreprocessKernel>({
    .name = "BertprepPreprocess",
    .inputs = {"vocab: string", "texts: N * string"},
    .outputs = {"ids: T", "mask: T", "segment_ids: T"},
    .attrs = {"N: int >= 1", "T: {int32, int64}", "vocab_digest: string",
              "max_seq_length: int", "trim: string"},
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
              "dense_labels: bool", "seed_is_fresh: bool"},
});

const bool kPadAndMask = Register<PadAndMaskKernel>({
    .name = "BertprepPadAndMask",
    .inputs = {"vocab: string", "seed: int64", "epoch: int64",
               "packed_ids: int32", "segment_splits: int64"},
    .outputs = {"ids: T", "mask: T", "segment_ids: T", "positions: T",
                "labels: T", "weights: float"},
    .attrs = {"segment_count: int >= 1", "T: {int32, int64}",
              "vocab_digest: string", "max_seq_length: int",
              "max_predictions: int", "mask_rate: string",
              "mask_token_rate: string", "random_token_rate: string",
              "whole_word: bool", "dense_labels: bool", "seed_is_fresh: bool"},
});

}  // namespace
}  // namespace bertprep::ops
