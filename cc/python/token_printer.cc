#include "cc/python/token_printer.h"

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "cc/core/base/buffer.h"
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

  py::bytes JsonLines(const Array<int32_t>& ids,
                      const Array<int64_t>& lengths) {
    output_.Truncate(0);
    for (const auto row : DescribedRows(ids, lengths)) {
      Append(R"({"tokens": [)");
      AppendJsonItems(row, &Cells::token);
      Append(R"(], "ids": [)");
      AppendJsonItems(row, &Cells::id);
      Append("]}\n");
    }
    return {output_.span().data(), output_.size()};
  }

  py::bytes Columns(const Array<int32_t>& ids, const Array<int64_t>& lengths,
                    size_t line_width) {
    output_.Truncate(0);
    for (auto row : DescribedRows(ids, lengths)) {
      if (std::exchange(has_printed_, true)) output_.Append('\n');
      do {
        const auto line = row.first(CountWithin(row, line_width));
        AppendLine(line, &Cells::token);
        AppendLine(line, &Cells::id);
        row = row.subspan(line.size());
      } while (!row.empty());
    }
    return {output_.span().data(), output_.size()};
  }

 private:
  using Row = std::span<const int32_t>;

  // Append copies this many bytes at a time, so `texts_` keeps this much spare
  // capacity.
  static constexpr size_t kCopyBytes = 16;

  struct Text {  // A byte range of `texts_`.
    uint32_t begin;
    uint32_t size;
  };

  struct Cells {
    Text token;
    Text id;  // Empty until `describe_` has been called for the id.
    uint32_t width;
  };

  Text Keep(std::string_view text) {
    const Text kept = {static_cast<uint32_t>(texts_.size()),
                       static_cast<uint32_t>(text.size())};
    texts_.Room(text.size() + kCopyBytes);
    texts_.Extend(text);
    return kept;
  }

  void Append(std::string_view text) { output_.Extend(text); }

  void Append(Text text) {
    char* const to = output_.Room(text.size + kCopyBytes);
    const char* const from = texts_.span().data() + text.begin;
    for (size_t i = 0; i < text.size; i += kCopyBytes)
      std::memcpy(to + i, from + i, kCopyBytes);
    output_.Commit(text.size);
  }

  std::vector<Row> DescribedRows(const Array<int32_t>& ids,
                                 const Array<int64_t>& lengths) {
    Row rest = View(ids);
    for (const int32_t id : rest) {
      const size_t index = IndexOf(id);
      if (index < cells_.size() && cells_[index].id.size > 0) continue;
      const py::object described = describe_(id);
      const auto [token, number, width] =
          described
              .cast<std::tuple<std::string_view, std::string_view, uint32_t>>();
      if (index >= cells_.size()) cells_.resize(index + 1);
      cells_[index] = {Keep(token), Keep(number), width};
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

  // Returns how many of the row's first tokens fit on a line: at least one,
  // unless the row is empty.
  size_t CountWithin(Row row, size_t line_width) const {
    size_t count = 0;
    for (size_t used = 0; count < row.size(); ++count) {
      used += cells_[IndexOf(row[count])].width;
      if (count > 0 && used > line_width) break;
    }
    return count;
  }

  void AppendJsonItems(Row row, Text Cells::* cell) {
    for (size_t i = 0; i < row.size(); ++i) {
      if (i > 0) Append(", ");
      Append(cells_[IndexOf(row[i])].*cell);
    }
  }

  void AppendLine(Row row, Text Cells::* cell) {
    for (const int32_t id : row) Append(cells_[IndexOf(id)].*cell);
    while (output_.size() > 0 && output_.span().back() == ' ')
      output_.Truncate(output_.size() - 1);
    output_.Append('\n');
  }

  py::function describe_;
  std::vector<Cells> cells_;
  Buffer<char> texts_;
  Buffer<char> output_;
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
