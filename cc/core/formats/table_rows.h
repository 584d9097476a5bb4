#ifndef BERTPREP_CC_CORE_FORMATS_TABLE_ROWS_H_
#define BERTPREP_CC_CORE_FORMATS_TABLE_ROWS_H_

// Cuts the lines of CSV and TSV into rows of cells. Quotes work as in Python's
// `csv` module with strict=True. No line is parsed more than twice.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cc/core/formats/line_reader.h"

namespace bertprep {

struct TableRow {
  int64_t number = 0;  // The number of the row's first line.
  std::string text;    // The text of all cells, with nothing between them.
  // Where each cell ends in `text`. A row with a stray quote has no cells.
  std::vector<uint32_t> cell_ends;
  bool has_line_end = false;

  size_t size() const { return cell_ends.size(); }

  // The text of the cells from `first` up to `end`.
  std::string_view Cells(size_t first, size_t end) const {
    const auto start = [&](size_t i) { return i == 0 ? 0 : cell_ends[i - 1]; };
    return std::string_view(text).substr(start(first),
                                         start(end) - start(first));
  }
};

class TableRowReader {
 public:
  // Many files with tabs quote nothing, so in them a quote might be plain text.
  // `is_quoted` says whether quotes enclose cells, if the caller knows. Either
  // way, quotes are plain text from the first row that cannot be read
  // otherwise. In files with another separator, quotes always enclose cells.
  TableRowReader(LineReader& lines, char separator,
                 std::optional<bool> is_quoted)
      : lines_(lines),
        separator_(separator),
        is_quoted_(separator == '\t' ? is_quoted : true) {}

  // Reads the next row that is not blank. Returns false at the file's end.
  bool Next(TableRow& row);

 private:
  enum class Outcome : uint8_t { kWhole, kInQuotes, kStrayQuote };

  bool ReadRow(TableRow& row);
  Outcome ReadToClosingQuote(std::string_view first_line, TableRow& row);
  Outcome Parse(std::string_view line, bool in_quotes, TableRow& row) const;

  LineReader& lines_;
  char separator_;
  std::optional<bool> is_quoted_;
  size_t first_width_ = 0;
  // The last line that was read in search of a stray quote's end. A row that
  // starts before that line must end on its own line, which keeps the time
  // linear.
  int64_t reread_until_ = 0;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_FORMATS_TABLE_ROWS_H_
