#include "cc/core/formats/joined_columns.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "cc/core/base/error.h"

namespace bertprep {

PlacedTexts JoinColumns(std::span<const ByteColumn> columns,
                        int64_t first_place, bool holds_ids) {
  const size_t offset_count = columns.empty() ? 0 : columns[0].offsets.size();
  size_t size = 0;
  for (const auto& [data, offsets] : columns) {
    if (offsets.empty() || offsets.size() != offset_count ||
        !std::ranges::is_sorted(offsets) || offsets.front() < 0 ||
        std::cmp_greater(offsets.back(), data.size())) {
      Refuse("the offsets of a column do not fit its data.");
    }
    size += offsets.back() - offsets.front() + offsets.size();
  }
  PlacedTexts::Builder texts;
  texts.buffer().Room(size);
  for (size_t row = 0; row + 1 < offset_count; ++row) {
    for (const auto& [data, offsets] : columns) {
      texts.AppendField(
          data.substr(offsets[row], offsets[row + 1] - offsets[row]));
    }
    texts.End(first_place + static_cast<int64_t>(row), holds_ids);
  }
  return std::move(texts).Finish();
}

}  // namespace bertprep
