#ifndef BERTPREP_CC_CORE_SHARDS_TFRECORD_ROWS_H_
#define BERTPREP_CC_CORE_SHARDS_TFRECORD_ROWS_H_

// Decodes the records that EncodeTfRecords wrote. Their CRCs are not checked,
// since the caller checks the whole shard's SHA-256.

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

#include "cc/core/shards/shard_column.h"

namespace bertprep {

// Returns how many bytes the first `count` records take, or nullopt if
// `records` has fewer.
std::optional<size_t> SizeOfTfRecords(std::string_view records, size_t count);

// Refuses bytes that are not `rows` examples with just these features, in this
// order and of these widths.
void DecodeTfRecords(std::string_view records, size_t rows,
                     std::span<ShardColumn> columns);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_SHARDS_TFRECORD_ROWS_H_
