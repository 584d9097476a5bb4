// The fused ops: texts in, model inputs out.

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "cc/core/error.h"
#include "cc/core/preprocess.h"
#include "cc/ops/context.h"
#include "cc/ops/registry.h"
#include "cc/ops/seed_input.h"
#include "cc/ops/vocab_input.h"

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

class PretrainPreprocessKernel {
 public:
  explicit PretrainPreprocessKernel(const Attrs& attrs)
      : vocab_(attrs),
        options_(ReadRowOptions(attrs)),
        masking_{.max_predictions = attrs.Int("max_predictions"),
                 .mask_rate = attrs.Decimal("mask_rate"),
                 .replacement = {attrs.Decimal("mask_token_rate"),
                                 attrs.Decimal("random_token_rate")},
                 .whole_word = attrs.Bool("whole_word"),
                 .dense_labels = attrs.Bool("dense_labels")},
        seed_(attrs) {
    masking_.Check();
  }

  void Compute(const Context& context) const {
    const auto compiled = vocab_.Get(context);
    const Seed seed = seed_.Get(context, 1);
    const Segments segments(context, 3);
    const int64_t length = options_.max_seq_length;
    const Shape chosen = segments.OutputShape(masking_.max_predictions);
    const Shape labels = segments.OutputShape(masking_.LabelWidth(length));
    context.WithIntegerTypeOf(0, [&]<typename T>() {
      const ModelInputs<T> inputs =
          AllocateInputs<T>(context, segments.OutputShape(length));
      const Predictions<T> predictions{context.Output<T>(3, chosen),
                                       context.Output<T>(4, labels),
                                       context.Output<float>(5, chosen)};
      Preprocess<T>(*compiled, segments.texts(), options_, inputs,
                    MaskingJob<T>{masking_, seed, predictions});
    });
  }

 private:
  VocabInput vocab_;
  RowOptions options_;
  MaskOptions masking_;
  SeedInput seed_;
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

}  // namespace
}  // namespace bertprep::ops
