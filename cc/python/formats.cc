#include "cc/python/formats.h"

#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "cc/core/formats/joined_columns.h"
#include "cc/core/formats/json_lines.h"
#include "cc/core/formats/line_reader.h"
#include "cc/core/formats/placed_texts.h"
#include "cc/core/formats/table_reader.h"
#include "cc/core/formats/wikiextractor.h"
#include "cc/python/outputs.h"
#include "cc/python/unlocked.h"

namespace bertprep::python {
namespace {

namespace py = pybind11;
using py::literals::operator""_a;

// Borrows the memory of objects such as `bytes` and `memoryview`, so that it
// can be read without the GIL.
class BorrowedBytes {
 public:
  std::string_view Of(const py::handle& object) {
    const py::buffer_info& info = held_.emplace_back(
        py::reinterpret_borrow<py::buffer>(object).request());
    if (PyBuffer_IsContiguous(info.view(), 'C') == 0) {
      throw py::value_error("the bytes have gaps; pass a contiguous buffer.");
    }
    return {static_cast<const char*>(info.ptr),
            static_cast<size_t>(info.size * info.itemsize)};
  }

  std::vector<std::string_view> OfEach(const py::list& objects) {
    std::vector<std::string_view> views;
    for (const py::handle object : objects) views.push_back(Of(object));
    return views;
  }

 private:
  std::vector<py::buffer_info> held_;
};

// Adds `text` to `out`, at the offset or record number `place`. `text` is
// `bytes`, or an `Ids` or a `Broken` of corpus/formats/records.py.
void AddObject(int64_t place, const py::handle& text,
               PlacedTexts::Builder& out) {
  const bool is_plain = PyBytes_CheckExact(text.ptr());
  const std::string fault =
      is_plain ? "" : py::getattr(text, "fault", py::str()).cast<std::string>();
  out.Add({place, text.cast<std::string_view>(),
           !is_plain && py::hasattr(text, "holds_ids"), fault});
}

PlacedTexts FromObjects(const py::iterable& texts) {
  PlacedTexts::Builder out;
  for (const py::handle each : texts) {
    const auto [place, text] = each.cast<std::pair<int64_t, py::bytes>>();
    AddObject(place, text, out);
  }
  return std::move(out).Finish();
}

PlacedTexts Concatenated(int64_t place, const py::list& pieces) {
  BorrowedBytes borrowed;
  const std::vector<std::string_view> views = borrowed.OfEach(pieces);
  const Unlocked unlocked;
  size_t size = 0;
  for (const std::string_view piece : views) size += piece.size();
  PlacedTexts::Builder out;
  out.buffer().Room(size);
  for (const std::string_view piece : views) out.buffer().Extend(piece);
  out.End(place);
  return std::move(out).Finish();
}

PlacedTexts FromColumns(
    const std::vector<std::pair<py::buffer, Array<int64_t>>>& given,
    int64_t first_place, bool holds_ids) {
  BorrowedBytes borrowed;
  std::vector<ByteColumn> columns;
  columns.reserve(given.size());
  for (const auto& [data, offsets] : given) {
    columns.push_back({borrowed.Of(data), View(offsets)});
  }
  const Unlocked unlocked;
  return JoinColumns(columns, first_place, holds_ids);
}

PlacedTexts Sliced(const PlacedTexts& texts, const py::slice& slice) {
  py::ssize_t first = 0;
  py::ssize_t end = 0;
  py::ssize_t step = 0;
  py::ssize_t count = 0;
  if (!slice.compute(std::ssize(texts), &first, &end, &step, &count)) {
    throw py::error_already_set();
  }
  if (step < 0) throw py::value_error("places must rise; use a step above 0.");
  return texts.Slice(first, count, step);
}

// Lists what `field` returns for each text.
template <typename Field>
py::list ListOf(const PlacedTexts& texts, Field field) {
  py::list values;
  for (size_t i = 0; i < texts.size(); ++i) values.append(field(texts[i]));
  return values;
}

py::list Faults(const PlacedTexts& texts) {
  py::list faults;
  for (size_t i = 0; texts.may_have_faults() && i < texts.size(); ++i) {
    const PlacedText text = texts[i];
    if (!text.fault.empty()) faults.append(std::pair(text.place, text.fault));
  }
  return faults;
}

py::list Pickled(const PlacedTexts& texts) {
  return ListOf(texts, [](const PlacedText& text) {
    return py::make_tuple(text.place, py::bytes(text.bytes), text.holds_ids,
                          text.fault);
  });
}

PlacedTexts Unpickled(const py::list& state) {
  PlacedTexts::Builder out;
  for (const py::handle each : state) {
    const auto [place, bytes, holds_ids, fault] =
        each.cast<std::tuple<int64_t, std::string, bool, std::string>>();
    out.Add({place, bytes, holds_ids, fault});
  }
  return std::move(out).Finish();
}

void DefinePlacedTexts(py::module_& module) {
  py::class_<PlacedTexts>(module, "PlacedTexts")
      .def(py::init(&FromObjects))
      .def(py::pickle(&Pickled, &Unpickled))
      .def_static("concatenated", Concatenated)
      .def_static("of_columns", FromColumns)
      .def("__len__", &PlacedTexts::size)
      .def("__iter__",
           [](const PlacedTexts& self) {
             return py::iter(ListOf(
                 self, [](const PlacedText& t) { return py::bytes(t.bytes); }));
           })
      .def("__getitem__", Sliced)
      .def("count_to_reach", &PlacedTexts::CountToReach)
      .def("faults", Faults)
      .def("places",
           [](const PlacedTexts& self) {
             return ListOf(self, [](const PlacedText& t) { return t.place; });
           })
      .def("hold_ids",
           [](const PlacedTexts& self) {
             return ListOf(self,
                           [](const PlacedText& t) { return t.holds_ids; });
           })
      .def_property_readonly("byte_count", &PlacedTexts::byte_count);
}

// Parses JSON Lines. `pieces` are buffers of whole lines, which follow one
// another in the file from byte `offset` on.
PlacedTexts ReadJsonLines(const py::list& pieces, int64_t offset,
                          std::vector<std::string> fields,
                          const py::function& text_of_declined) {
  BorrowedBytes borrowed;
  const std::vector<std::string_view> views = borrowed.OfEach(pieces);
  JsonLinesReader reader(std::move(fields));
  PlacedTexts::Builder out;
  std::optional<Unlocked> unlocked(std::in_place);
  for (const std::string_view lines : views) {
    reader.Read(lines, offset, out, [&](int64_t place, std::string_view line) {
      unlocked.reset();
      AddObject(place, text_of_declined(py::bytes(line), place), out);
      unlocked.emplace();
    });
    offset += std::ssize(lines);
  }
  return std::move(out).Finish();
}

// The lines of a file that Python reads. They are parsed without the GIL, which
// is taken back only to call `read`. Not for two threads at once.
class FileLines {
 public:
  FileLines(py::function read, size_t max_record_bytes)
      : read_(std::move(read)),
        lines_([this](Buffer<char>& out) { ReadMore(out); }, max_record_bytes) {
  }

  LineReader& lines() { return lines_; }

  // Returns up to `count` next lines without consuming them. It first skips any
  // blank lines.
  py::list Peek(size_t count) {
    std::string_view line;
    do {
      lines_.Mark();
      line = lines_.Next();
    } while (!line.empty() && IsBlank(line));
    py::list found;
    while (!line.empty()) {
      found.append(py::bytes(line));
      line = found.size() < count ? lines_.Next() : "";
    }
    lines_.RewindToMark();
    return found;
  }

  void Skip(size_t count) {
    for (size_t i = 0; i < count; ++i) lines_.Next();
  }

  template <typename Reader>
  PlacedTexts Read(Reader& reader, size_t size, bool stops_at_fault) {
    const auto relock = [](std::optional<Unlocked>* state) { state->reset(); };
    const std::unique_ptr<std::optional<Unlocked>, decltype(relock)> guard(
        &unlocked_);
    unlocked_.emplace();
    return ReadRecords(reader, size, stops_at_fault);
  }

 private:
  void ReadMore(Buffer<char>& out) {
    const bool was_unlocked = unlocked_.has_value();
    unlocked_.reset();
    last_read_ = read_();
    const std::string_view bytes = last_read_;
    if (was_unlocked) unlocked_.emplace();
    out.Extend(bytes);
  }

  py::function read_;
  // Keeps the bytes alive, since they are copied once the GIL is released
  // again.
  py::bytes last_read_;
  LineReader lines_;
  std::optional<Unlocked> unlocked_;
};

void DefineLineFormats(py::module_& module) {
  py::class_<FileLines>(module, "FileLines")
      .def(py::init<py::function, size_t>())
      .def("peek", &FileLines::Peek)
      .def("skip", &FileLines::Skip)
      .def("read", &FileLines::Read<TableReader>)
      .def("read", &FileLines::Read<ArticleReader>);
  py::class_<TableReader>(module, "TableReader")
      .def(py::init([](FileLines& file, char separator,
                       std::optional<bool> is_quoted, bool has_header,
                       std::vector<size_t> columns) {
             return TableReader(file.lines(), {separator, is_quoted, has_header,
                                               std::move(columns)});
           }),
           "lines"_a, "separator"_a, "is_quoted"_a, "has_header"_a, "columns"_a,
           py::keep_alive<1, 2>());
  py::class_<ArticleReader>(module, "ArticleReader")
      .def(
          py::init([](FileLines& file) { return ArticleReader(file.lines()); }),
          py::keep_alive<1, 2>());
}

}  // namespace

void DefineFormats(py::module_& module) {
  DefinePlacedTexts(module);
  DefineLineFormats(module);
  module.def("read_json_lines", ReadJsonLines);
}

}  // namespace bertprep::python
