#include "cc/python/lists.h"

#include <span>
#include <utility>

#include "cc/core/base/error.h"

namespace bertprep::python {
namespace {

namespace py = pybind11;

PyObject* Checked(PyObject* object) {
  if (object == nullptr) throw py::error_already_set();
  return object;
}

PyObject* NewNumber(int64_t value) {
  return value < 0 ? Py_NewRef(Py_None) : Checked(PyLong_FromLongLong(value));
}

PyObject* NewPair(int64_t first, int64_t second) {
  py::tuple pair(2);
  PyTuple_SET_ITEM(pair.ptr(), 0, NewNumber(first));
  PyTuple_SET_ITEM(pair.ptr(), 1, NewNumber(second));
  PyObject_GC_UnTrack(
      pair.ptr());  // As the collector would, on its first visit.
  return pair.release().ptr();
}

template <size_t kStep>
py::list NewRow(std::span<const int64_t> values) {
  py::list row(values.size() / kStep);
  PyObject* item = nullptr;
  for (size_t i = 0, last = kStep - 1; i < values.size();
       i += kStep, last += kStep) {
    if (i > 0 && values[i] == values[i - kStep] &&
        values[last] == values[last - kStep]) {
      Py_INCREF(item);
    } else {
      item =
          kStep == 1 ? NewNumber(values[i]) : NewPair(values[i], values[last]);
    }
    PyList_SET_ITEM(row.ptr(), i / kStep, item);
  }
  return row;
}

}  // namespace

py::list AsLists(const Array<int64_t>& values, const Array<int64_t>& lengths) {
  const size_t step = values.ndim() == 2 ? 2 : 1;
  std::span<const int64_t> rest = View(values);
  py::list rows;
  for (const size_t length : View(lengths)) {
    if (length > rest.size() / step) Refuse("the rows pass the last value.");
    rows.append((step == 1 ? NewRow<1> : NewRow<2>)(rest.first(length * step)));
    rest = rest.subspan(length * step);
  }
  return rows;
}

}  // namespace bertprep::python
