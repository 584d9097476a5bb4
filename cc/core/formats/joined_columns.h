#ifndef BERTPREP_CC_CORE_FORMATS_JOINED_COLUMNS_H_
#define BERTPREP_CC_CORE_FORMATS_JOINED_COLUMNS_H_

// Converts columns in Arrow's layout to the text or the ids of each row.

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

// Joins the fields of each row into one text. The texts get the record numbers
// `first_place`, `first_place` + 1 and so on. Refuses offsets that do not fit
// the data, and columns of unequal length.
PlacedTexts JoinColumns(std::span<const ByteColumn> columns,
                        int64_t first_place, bool holds_ids);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_FORMATS_JOINED_COLUMNS_H_
