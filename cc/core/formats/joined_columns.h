#ifndef BERTPREP_CC_CORE_FORMATS_JOINED_COLUMNS_H_
#define BERTPREP_CC_CORE_FORMATS_JOINED_COLUMNS_H_

// Columns in Arrow's layout -> the text or the ids of each row.

#include <cstdint>
#include <span>
#include <string_view>

#include "cc/core/formats/placed_texts.h"

namespace bertprep {

// Row i is the bytes of `data` from offsets[i] up to offsets[i + 1].
struct ByteColumn {
  std::string_view data;
  std::span<const int64_t> offsets;
};

// Joins the fields of each row, and numbers the rows from `first_place`.
// Refuses offsets that do not fit the data, and columns of unequal length.
PlacedTexts JoinColumns(std::span<const ByteColumn> columns,
                        int64_t first_place, bool holds_ids);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_FORMATS_JOINED_COLUMNS_H_
