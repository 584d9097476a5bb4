// The op that serializes a batch as TFRecords of tf.train.Example.

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "cc/core/base/error.h"
#include "cc/core/base/limits.h"
#include "cc/core/tfrecord/columns.h"
#include "cc/ops/runtime/context.h"
#include "cc/ops/runtime/registry.h"

namespace bertprep::ops {
namespace {

size_t RowCountOf(const Tensor& feature) {
  const Shape shape = feature.shape();
  if (shape.empty()) Refuse("a feature is a scalar; give it a batch axis.");
  // A tensor of empty rows may claim any number of them.
  if (shape.front() > kMaxRowLength) {
    Refuse("a feature has ", shape.front(), " rows and the limit is ",
           kMaxRowLength, "; use a smaller batch.");
  }
  return shape.front();
}

Column ColumnOf(std::string_view name, const Tensor& feature) {
  if (feature.Holds<float>()) return {name, feature.Flat<const float>()};
  if (feature.Holds<int32_t>()) return {name, feature.Flat<const int32_t>()};
  return {name, feature.Flat<const int64_t>()};
}

class EncodeTfRecordsKernel {
 public:
  explicit EncodeTfRecordsKernel(const Attrs& /*attrs*/) {}

  static void Compute(const Context& context) {
    const auto names =
        context.Input(0, "names").Vector<TF_TString>(context.input_count() - 1);
    const size_t rows = RowCountOf(context.Input(1, "a feature"));
    std::vector<Column> columns;
    for (int i = 1; i < context.input_count(); ++i) {
      const Tensor feature = context.Input(i, "a feature");
      if (RowCountOf(feature) != rows) {
        Refuse("the features differ in their batch size.");
      }
      columns.push_back(ColumnOf(View(names[i - 1]), feature));
    }
    const Buffer<char> records = EncodeTfRecords(columns, rows);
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
