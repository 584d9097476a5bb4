#include "cc/python/token_printer.h"

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "cc/core/base/error.h"
#include "cc/python/outputs.h"

namespace bertprep::python {
namespace {

namespace py = pybind11;

// Lays out the output of `tf-bertprep tokenize`. Python decides how a token and
// its id look, once for each id that occurs; this class joins those texts.
class TokenPrinter {
 public:
  explicit TokenPrinter(py::function describe)
      : describe_(std::move(describe)) {}

  std::string JsonLines(const Array<int32_t>& ids,
                        const Array<int64_t>& lengths) {
    std::string out;
    for (const auto row : DescribedRows(ids, lengths)) {
      out += R"({"tokens": [)";
      AppendJsonItems(row, &Cells::token, out);
      out += R"(], "ids": [)";
      AppendJsonItems(row, &Cells::id, out);
      out += "]}\n";
    }
    return out;
  }

  std::string Columns(const Array<int32_t>& ids, const Array<int64_t>& lengths,
                      size_t line_width) {
    std::string out;
    for (auto row : DescribedRows(ids, lengths)) {
      if (std::exchange(has_printed_, true)) out += '\n';
      do {
        const auto line = row.first(CountWithin(row, line_width));
        AppendLine(line, &Cells::token, out);
        AppendLine(line, &Cells::id, out);
        row = row.subspan(line.size());
      } while (!row.empty());
    }
    return out;
  }

 private:
  using Row = std::span<const int32_t>;

  struct Cells {
    std::string token;
    std::string id;  // Empty until the id has been described.
    size_t width = 0;
  };

  std::vector<Row> DescribedRows(const Array<int32_t>& ids,
                                 const Array<int64_t>& lengths) {
    Row rest = View(ids);
    for (const int32_t id : rest) {
      const size_t index = IndexOf(id);
      if (index < cells_.size() && !cells_[index].id.empty()) continue;
      auto [token, number, width] =
          describe_(id).cast<std::tuple<std::string, std::string, size_t>>();
      if (index >= cells_.size()) cells_.resize(index + 1);
      cells_[index] = {std::move(token), std::move(number), width};
    }
    std::vector<Row> rows;
    for (const size_t length : View(lengths)) {
      if (length > rest.size()) Refuse("the rows pass the last id.");
      rows.push_back(rest.first(length));
      rest = rest.subspan(length);
    }
    return rows;
  }

  // The id -1, of an unknown token that the vocabulary lacks, has the index 0.
  static size_t IndexOf(int32_t id) { return static_cast<uint32_t>(id) + 1U; }

  // How many cells fit on a line: one at least, unless the row is empty.
  size_t CountWithin(Row row, size_t line_width) const {
    size_t count = 0;
    for (size_t used = 0; count < row.size(); ++count) {
      used += cells_[IndexOf(row[count])].width;
      if (count > 0 && used > line_width) break;
    }
    return count;
  }

  void AppendJsonItems(Row row, std::string Cells::* cell,
                       std::string& out) const {
    for (size_t i = 0; i < row.size(); ++i) {
      if (i > 0) out += ", ";
      out += cells_[IndexOf(row[i])].*cell;
    }
  }

  void AppendLine(Row row, std::string Cells::* cell, std::string& out) const {
    for (const int32_t id : row) out += cells_[IndexOf(id)].*cell;
    while (out.ends_with(' ')) out.pop_back();
    out += '\n';
  }

  py::function describe_;
  std::vector<Cells> cells_;
  bool has_printed_ = false;
};

}  // namespace

void DefineTokenPrinter(py::module_& module) {
  py::class_<TokenPrinter>(module, "TokenPrinter")
      .def(py::init<py::function>())
      .def("json_lines", &TokenPrinter::JsonLines)
      .def("columns", &TokenPrinter::Columns);
}

}  // namespace bertprep::python
