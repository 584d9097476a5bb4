#include "cc/core/formats/table_rows.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "cc/core/base/error.h"

namespace bertprep {
namespace {

std::string_view WithoutLineEnd(std::string_view line) {
  if (line.ends_with('\n')) line.remove_suffix(1);
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

void EndCell(TableRow& row) {
  row.cell_ends.push_back(static_cast<uint32_t>(row.text.size()));
}

// Removes the rest of a quoted cell from `line`, with its closing quote.
// Returns false if the cell goes on past the line.
bool TakeQuoted(std::string_view& line, TableRow& row) {
  while (true) {
    const size_t quote = line.find('"');
    row.text += line.substr(0, quote);
    if (quote == std::string_view::npos) return false;
    line.remove_prefix(quote + 1);
    if (!line.starts_with('"')) return true;
    row.text += '"';
    line.remove_prefix(1);
  }
}

}  // namespace

bool TableRowReader::Next(TableRow& row) {
  while (ReadRow(row)) {
    if (row.size() == 0 || !IsBlank(row.text)) return true;
  }
  return false;
}

bool TableRowReader::ReadRow(TableRow& row) {
  lines_.Mark();
  while (true) {
    const std::string_view line = lines_.Next();
    if (line.empty()) return false;
    const bool is_empty = WithoutLineEnd(line).empty();
    row.number = lines_.number();
    row.text.clear();
    row.cell_ends.clear();
    Outcome outcome = Parse(line, /*in_quotes=*/false, row);
    if (outcome == Outcome::kInQuotes && row.number >= reread_until_) {
      outcome = ReadToClosingQuote(line, row);
    }
    if (outcome == Outcome::kWhole) {
      if (first_width_ == 0 && !is_empty) first_width_ = row.size();
      return true;
    }
    if (separator_ != '\t') break;
    is_quoted_ = false;
    lines_.RewindToMark();
  }
  // The stray quote may have taken in later rows, so those are read again.
  reread_until_ = std::max(reread_until_, lines_.number());
  lines_.RewindToMark();
  lines_.Next();
  row.cell_ends.clear();
  return true;
}

TableRowReader::Outcome TableRowReader::ReadToClosingQuote(
    std::string_view first_line, TableRow& row) {
  // If each line would be a whole row too, the quotes may as well be text.
  const auto width_of = [](std::string_view line) -> size_t {
    return std::ranges::count(line, '\t') + 1;
  };
  const size_t width = first_width_ != 0 ? first_width_ : width_of(first_line);
  bool is_ambiguous = !is_quoted_.has_value() && width_of(first_line) == width;
  size_t line_count = 1;

  Outcome outcome = Outcome::kInQuotes;
  for (size_t size = first_line.size(); outcome == Outcome::kInQuotes;) {
    const std::string_view line = lines_.Next();
    if (line.empty()) {
      if (separator_ == '\t') return outcome;
      Refuse("line ", row.number, ": a quote never ends; is it cut off?");
    }
    size += line.size();
    lines_.CheckSize(size, row.number, " Does its quote never end?");
    if (is_ambiguous && !IsBlank(line)) {
      is_ambiguous = width_of(line) == width;
      ++line_count;
    }
    outcome = Parse(line, /*in_quotes=*/true, row);
  }
  if (is_ambiguous && outcome == Outcome::kWhole) {
    Refuse("line ", row.number, ": its quote may join ", line_count,
           " lines into one row, or be text; save the table as CSV or JSON ",
           "Lines.");
  }
  return outcome;
}

TableRowReader::Outcome TableRowReader::Parse(std::string_view line,
                                              bool in_quotes,
                                              TableRow& row) const {
  row.has_line_end = WithoutLineEnd(line).size() < line.size();
  for (;; in_quotes = false) {
    if (!in_quotes) {
      while (separator_ != '\t' && line.starts_with(' ')) line.remove_prefix(1);
      in_quotes = line.starts_with('"') && is_quoted_.value_or(true);
      if (in_quotes) line.remove_prefix(1);
    }
    if (in_quotes && !TakeQuoted(line, row)) return Outcome::kInQuotes;
    const size_t end = line.find(separator_);
    const std::string_view unquoted = WithoutLineEnd(line.substr(0, end));
    if (in_quotes && !unquoted.empty()) return Outcome::kStrayQuote;
    row.text += unquoted;
    EndCell(row);
    if (end == std::string_view::npos) return Outcome::kWhole;
    line.remove_prefix(end + 1);
  }
}

}  // namespace bertprep
