// The op that serializes a batch as tf.train.Examples.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "cc/core/error.h"
#include "cc/core/example_proto.h"
#include "cc/ops/context.h"
#include "cc/ops/registry.h"

namespace bertprep::ops {
namespace {

// One feature of every example: a tensor whose first axis is the batch.
class Column {
 public:
  Column(std::string_view name, const Tensor& tensor) : name_(name) {
    const Shape shape = tensor.shape();
    if (shape.empty()) Refuse("a feature is a scalar; give it a batch axis.");
    rows_ = shape.front();
    if (tensor.Holds<float>()) {
      values_ = tensor.Flat<const float>();
    } else if (tensor.Holds<int32_t>()) {
      values_ = tensor.Flat<const int32_t>();
    } else {
      values_ = tensor.Flat<const int64_t>();
    }
  }

  size_t rows() const { return rows_; }

  void AddRow(size_t row, ExampleProto& example) const {
    std::visit(
        [&](auto values) {
          const size_t width = values.size() / rows_;
          example.Add(name_, values.subspan(row * width, width));
        },
        values_);
  }

 private:
  std::string_view name_;
  size_t rows_ = 0;
  std::variant<std::span<const float>, std::span<const int32_t>,
               std::span<const int64_t>>
      values_;
};

class EncodeExamplesKernel {
 public:
  explicit EncodeExamplesKernel(const Attrs& /*attrs*/) {}

  static void Compute(const Context& context) {
    const auto names =
        context.Input(0, "names").Vector<TF_TString>(context.input_count() - 1);
    std::vector<Column> columns;
    for (int i = 1; i < context.input_count(); ++i) {
      columns.emplace_back(View(names[i - 1]), context.Input(i, "a feature"));
      if (columns.back().rows() != columns.front().rows()) {
        Refuse("the features differ in their batch size.");
      }
    }
    const auto out = context.VectorOutput<TF_TString>(0, columns[0].rows());
    ExampleProto example;
    for (size_t row = 0; row < out.size(); ++row) {
      for (const Column& column : columns) column.AddRow(row, example);
      Assign(example.Finish(), out[row]);
    }
  }
};

const bool kEncodeExamples = Register<EncodeExamplesKernel>({
    .name = "BertprepEncodeExamples",
    .inputs = {"names: string", "features: Types"},
    .outputs = {"examples: string"},
    .attrs = {"Types: list({int32, int64, float}) >= 1"},
});

}  // namespace
}  // namespace bertprep::ops
