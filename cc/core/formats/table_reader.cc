#include "cc/core/formats/table_reader.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "cc/core/base/error.h"

namespace bertprep {

TableReader::TableReader(LineReader& lines, TableLayout layout)
    : lines_(lines),
      layout_(std::move(layout)),
      rows_(lines, layout_.separator, layout_.is_quoted) {}

void TableReader::ReadFirstRow() {
  const int64_t first_line = lines_.number() + 1;
  if (!rows_.Next(row_)) row_ = {first_line, "", {}};
  width_ = max_width_ = row_.size();
  while (layout_.has_header && width_ > 0 &&
         IsBlank(row_.Cells(width_ - 1, width_))) {
    --width_;
  }
  const size_t last = std::ranges::max(layout_.columns);
  if (last >= width_) {
    Refuse("line ", row_.number, ": ", width_,
           " columns, so none has the number ", last,
           "; count from 0, and check the quotes of that line.");
  }
  // Extra blank cells may come from a separator in an unquoted cell, which
  // would shift the text to another column. That cannot be if the text is last.
  if (last == width_ - 1) max_width_ = SIZE_MAX;
}

bool TableReader::ReadRecord(PlacedTexts::Builder& out) {
  const bool is_first = width_ == 0;
  if (is_first) ReadFirstRow();
  if ((!is_first || layout_.has_header) && !rows_.Next(row_)) return false;
  const size_t width = row_.size();
  if (width >= width_ && width <= max_width_ &&
      IsBlank(row_.Cells(width_, width))) {
    for (const size_t column : layout_.columns) {
      out.AppendField(row_.Cells(column, column + 1));
    }
    out.EndUtf8(row_.number);
    return true;
  }
  if (width > 0 && width < width_ && !row_.has_line_end) {
    Refuse("line ", row_.number, ": the row is cut off.");
  }
  const std::string fault =
      width == 0 ? "a stray quote"
                 : std::to_string(width) + " columns, and the first row has " +
                       std::to_string(width_);
  out.End(
      row_.number, /*holds_ids=*/false,
      fault + "; put a text with separators in quotes, and double its own.");
  return true;
}

}  // namespace bertprep
