#ifndef BERTPREP_CC_CORE_TFRECORD_DECODING_H_
#define BERTPREP_CC_CORE_TFRECORD_DECODING_H_

// A shard that EncodeTfRecords wrote -> its batch.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <variant>

namespace bertprep {

// Room for one feature of every example, in rows of equal width.
struct EmptyColumn {
  std::string_view name;
  std::variant<std::span<float>, std::span<int32_t>, std::span<int64_t>> values;
};

// Refuses bytes that are not `rows` examples with just these features, in this
// order and of these widths. It leaves the checksums to the shard's own.
void DecodeTfRecords(std::string_view records, size_t rows,
                     std::span<const EmptyColumn> columns);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TFRECORD_DECODING_H_
