#ifndef BERTPREP_CC_CORE_FORMATS_TABLE_READER_H_
#define BERTPREP_CC_CORE_FORMATS_TABLE_READER_H_

// Extracts the text of each row of CSV or TSV, with the row's line number.

#include <cstddef>
#include <optional>
#include <vector>

#include "cc/core/formats/line_reader.h"
#include "cc/core/formats/placed_texts.h"
#include "cc/core/formats/table_rows.h"

namespace bertprep {

struct TableLayout {
  char separator;
  // Whether quotes enclose the cells of a tab-separated file, if that is known.
  std::optional<bool> is_quoted;
  bool has_header;
  // The indexes of the columns that hold the text. There is at least one.
  std::vector<size_t> columns;
};

// A row is broken if it has a stray quote, or another width than the first.
class TableReader {
 public:
  TableReader(LineReader& lines, TableLayout layout);

  // Adds the text of the next row. Returns false at the file's end.
  bool ReadRecord(PlacedTexts::Builder& out);

 private:
  void ReadFirstRow();

  LineReader& lines_;
  TableLayout layout_;
  TableRowReader rows_;
  TableRow row_;
  // The first row's number of cells, without blank cells at a header's end.
  size_t width_ = 0;
  // The most cells that a row may have. Any after the first `width_` must be
  // blank.
  size_t max_width_ = 0;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_FORMATS_TABLE_READER_H_
