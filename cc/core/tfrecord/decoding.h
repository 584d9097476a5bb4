#ifndef BERTPREP_CC_CORE_TFRECORD_DECODING_H_
#define BERTPREP_CC_CORE_TFRECORD_DECODING_H_

// Parses a shard that EncodeTfRecords wrote back into a batch.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <variant>

namespace bertprep {

// The output buffer for one feature of all examples, as a row-major matrix.
struct EmptyColumn {
  std::string_view name;
  std::variant<std::span<float>, std::span<int32_t>, std::span<int64_t>> values;
};

// Fills `columns` from `records`. Refuses anything but `rows` examples with
// exactly these features, in this order and of these widths. The records' CRCs
// are not verified, since the shard has a checksum of its own.
void DecodeTfRecords(std::string_view records, size_t rows,
                     std::span<const EmptyColumn> columns);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TFRECORD_DECODING_H_
