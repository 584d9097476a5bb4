// The op that serializes a batch as TFRecords of tf.train.Example.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "cc/core/base/error.h"
#include "cc/core/base/limits.h"
#include "cc/core/tfrecord/example_proto.h"
#include "cc/core/tfrecord/tfrecord.h"
#include "cc/ops/runtime/context.h"
#include "cc/ops/runtime/registry.h"

namespace bertprep::ops {
namespace {

// One feature of every example: a tensor whose first axis is the batch.
class Column {
 public:
  Column(std::string_view name, const Tensor& tensor) : name_(name) {
    const Shape shape = tensor.shape();
    if (shape.empty()) Refuse("a feature is a scalar; give it a batch axis.");
    rows_ = shape.front();
    // A tensor of empty rows may claim any number of them.
    if (std::cmp_greater(rows_, kMaxRowLength)) {
      Refuse("a feature has ", rows_, " rows and the limit is ", kMaxRowLength,
             "; use a smaller batch.");
    }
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

class EncodeTfRecordsKernel {
 public:
  explicit EncodeTfRecordsKernel(const Attrs& /*attrs*/) {}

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
    ExampleProto example;
    Buffer<char> records;
    for (size_t row = 0; row < columns.front().rows(); ++row) {
      for (const Column& column : columns) column.AddRow(row, example);
      AppendTfRecord(example.Finish(), records);
    }
    Assign({records.span().data(), records.size()},
           context.Output<TF_TString>(0, {}).front());
  }
};

const bool kEncodeTfRecords = Register<EncodeTfRecordsKernel>({
    .name = "BertprepEncodeTfRecords",
    .inputs = {"names: string", "features: Types"},
    .outputs = {"records: string"},
    .attrs = {"Types: list({int32, int64, float}) >= 1"},
});

}  // namespace
}  // namespace bertprep::ops
