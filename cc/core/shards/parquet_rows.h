#ifndef BERTPREP_CC_CORE_SHARDS_PARQUET_ROWS_H_
#define BERTPREP_CC_CORE_SHARDS_PARQUET_ROWS_H_

// Decodes the Parquet that `prepare` wrote. pyarrow decodes the levels of every
// list item, which alone takes longer than making the example from text.

#include <cstddef>
#include <string_view>

#include "cc/core/shards/shard_column.h"

namespace bertprep {

// Appends one column of one row group. Refuses bytes that are not `rows` rows
// of the column's type and width.
void DecodeParquetChunk(std::string_view chunk, size_t rows,
                        ShardColumn& column);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_SHARDS_PARQUET_ROWS_H_
