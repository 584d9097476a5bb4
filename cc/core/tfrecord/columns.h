#ifndef BERTPREP_CC_CORE_TFRECORD_COLUMNS_H_
#define BERTPREP_CC_CORE_TFRECORD_COLUMNS_H_

// Serializes a batch as TFRecords of tf.train.Example.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <variant>

#include "cc/core/base/buffer.h"
#include "cc/core/tfrecord/example_proto.h"
#include "cc/core/tfrecord/tfrecord.h"

namespace bertprep {

// One feature's values for all examples, as a row-major matrix.
struct Column {
  std::string_view name;
  std::variant<std::span<const float>, std::span<const int32_t>,
               std::span<const int64_t>>
      values;
};

inline Buffer<char> EncodeTfRecords(std::span<const Column> columns,
                                    size_t rows) {
  ExampleProto example;
  Buffer<char> records;
  for (size_t row = 0; row < rows; ++row) {
    for (const Column& column : columns) {
      std::visit(
          [&](auto values) {
            const size_t width = values.size() / rows;
            example.Add(column.name, values.subspan(row * width, width));
          },
          column.values);
    }
    AppendTfRecord(example.Finish(), records);
  }
  return records;
}

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TFRECORD_COLUMNS_H_
