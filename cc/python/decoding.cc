#include "cc/python/decoding.h"

#include <pybind11/numpy.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "cc/core/base/buffer.h"
#include "cc/core/vocab/detokenize.h"

namespace bertprep::python {
namespace {

namespace py = pybind11;

// Decodes rows straight from lists, tuples and NumPy arrays. It returns None
// for any other input, and Python then converts that input or raises an error.
class RowDecoder {
 public:
  explicit RowDecoder(py::object compiled)
      : compiled_(std::move(compiled)),
        vocab_(compiled_.cast<const CompiledVocab&>().vocab),
        table_(vocab_),
        array_type_(py::type::of(py::array())) {}

  py::object Decode(py::handle ids, bool skips_special) const {
    Scratch scratch{.skips_special = skips_special};
    if (IsSequence(ids) && Py_SIZE(ids.ptr()) > 0 &&
        !PyLong_CheckExact(PySequence_Fast_GET_ITEM(ids.ptr(), 0))) {
      // A copy, since the garbage collector may run code that changes a list.
      const py::tuple rows = py::reinterpret_borrow<py::object>(ids);
      return DecodeEach(rows.size(), scratch, [&](size_t row) {
        return ReadRow(PyTuple_GET_ITEM(rows.ptr(), row), scratch.ids);
      });
    }
    if (IsArray(ids, 2)) {
      const auto rows = py::reinterpret_borrow<py::array>(ids);
      return DecodeEach(rows.shape(0), scratch, [&](size_t row) {
        return ReadArray(rows, static_cast<py::ssize_t>(row), scratch.ids);
      });
    }
    return ReadRow(ids, scratch.ids) ? TextOf(scratch) : py::none();
  }

 private:
  static constexpr int64_t kIgnoredLabel = -100;

  struct Scratch {
    bool skips_special;
    Buffer<int32_t> ids = {};
    std::string text = {};
  };

  static bool IsSequence(py::handle object) {
    return PyList_CheckExact(object.ptr()) || PyTuple_CheckExact(object.ptr());
  }

  bool IsArray(py::handle object, int axes) const {
    return py::type::handle_of(object).is(array_type_) &&
           py::reinterpret_borrow<py::array>(object).ndim() == axes;
  }

  template <typename Read>
  py::object DecodeEach(size_t rows, Scratch& scratch, Read read) const {
    py::list texts(rows);
    for (size_t row = 0; row < rows; ++row) {
      if (!read(row)) return py::none();
      PyList_SET_ITEM(texts.ptr(), row, TextOf(scratch).release().ptr());
    }
    return texts;
  }

  py::object TextOf(Scratch& scratch) const {
    table_.Detokenize(scratch.ids.span(), scratch.skips_special, scratch.text);
    return py::str(scratch.text);
  }

  // Each Read function replaces `ids`, and returns whether the row is valid.
  bool ReadRow(py::handle row, Buffer<int32_t>& ids) const {
    if (IsArray(row, 1))
      return ReadArray(py::reinterpret_borrow<py::array>(row), 0, ids);
    if (!IsSequence(row)) return false;
    PyObject* const* const items = PySequence_Fast_ITEMS(row.ptr());
    return Read(Py_SIZE(row.ptr()), ids, [items](size_t i) -> int64_t {
      // On overflow, PyLong_AsLongAndOverflow returns -1, which is an invalid
      // id anyway, so this flag is never read.
      int overflow = 0;
      return PyLong_CheckExact(items[i])
                 ? PyLong_AsLongAndOverflow(items[i], &overflow)
                 : kNoId;
    });
  }

  bool ReadArray(const py::array& array, py::ssize_t row,
                 Buffer<int32_t>& ids) const {
    return ReadArrayOf<int64_t>(array, row, ids) ||
           ReadArrayOf<int32_t>(array, row, ids) ||
           ReadArrayOf<uint16_t>(array, row, ids) ||
           ReadArrayOf<uint32_t>(array, row, ids);
  }

  template <typename T>
  bool ReadArrayOf(const py::array& array, py::ssize_t row,
                   Buffer<int32_t>& ids) const {
    if (!array.dtype().is(py::dtype::of<T>())) return false;
    const py::ssize_t last_axis = array.ndim() - 1;
    const py::ssize_t stride = array.strides(last_axis);
    const char* const first =
        static_cast<const char*>(array.data()) + row * array.strides(0);
    return Read(array.shape(last_axis), ids, [=](size_t i) -> int64_t {
      T id = 0;  // Copied, since NumPy allows arrays that are not aligned.
      std::memcpy(&id, first + static_cast<py::ssize_t>(i) * stride, sizeof id);
      return id;
    });
  }

  template <typename At>
  bool Read(size_t count, Buffer<int32_t>& ids, At at) const {
    ids.Truncate(0);
    int32_t* const out = ids.Room(count);
    const int32_t vocab_size = vocab_.size();
    size_t kept = 0;
    for (size_t i = 0; i < count; ++i) {
      const int64_t id = at(i);
      if (id >= 0 && id < vocab_size) {
        out[kept++] = static_cast<int32_t>(id);
      } else if (id != kIgnoredLabel) {
        return false;
      }
    }
    ids.Commit(kept);
    return true;
  }

  const py::object compiled_;  // Keeps `vocab_` alive.
  const Vocab& vocab_;
  const DecodingTable table_;
  const py::object array_type_;
};

}  // namespace

void DefineDecoding(py::class_<CompiledVocab>& vocab) {
  // A plain function is quicker to call than a method of a bound class.
  vocab.def("new_decoder", [](py::object compiled) {
    return py::cpp_function(
        [decoder = std::make_shared<RowDecoder>(std::move(compiled))](
            py::handle ids, py::handle skips_special) -> py::object {
          if (!PyBool_Check(skips_special.ptr())) return py::none();
          return decoder->Decode(ids, skips_special.ptr() == Py_True);
        });
  });
}

}  // namespace bertprep::python
