#ifndef BERTPREP_CC_CORE_SHARDS_PARQUET_PAGES_H_
#define BERTPREP_CC_CORE_SHARDS_PARQUET_PAGES_H_

// Unpacks the pages of one Parquet column chunk, as pyarrow writes them for
// `prepare`: version 1, compressed with Snappy, and with no nulls.

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "cc/core/base/buffer.h"

namespace bertprep {

inline constexpr size_t kSnappyPadding = 16;

// Returns the `size` decompressed bytes. It is safe to read kSnappyPadding
// bytes past their end.
Buffer<char> DecompressSnappy(std::string_view compressed, size_t size);

struct ParquetPage {
  enum class Kind : uint8_t { kDictionary, kPlainValues, kIndexes };

  Kind kind;
  size_t count;        // The number of values.
  Buffer<char> bytes;  // The whole page.
  // The part of `bytes` after Parquet's repetition and definition levels.
  std::string_view values;
};

// Removes the first page from `chunk`, and returns it. It skips a list's
// repetition levels and the definition levels, since all rows have the same
// width.
ParquetPage TakeParquetPage(std::string_view& chunk, bool is_list);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_SHARDS_PARQUET_PAGES_H_
