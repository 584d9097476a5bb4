#include "cc/python/lists.h"

#include <algorithm>
#include <array>
#include <iterator>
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

// Making and freeing an int for each id would take longer than tokenizing does,
// so each small int is made once and kept. The GIL guards the table.
PyObject* NewNumber(int64_t value) {
  static std::array<PyObject*, 1 << 16> kept = {};
  if (value < 0) return Py_NewRef(Py_None);
  if (value >= std::ssize(kept)) return Checked(PyLong_FromLongLong(value));
  PyObject*& number = kept[value];
  if (number == nullptr) number = Checked(PyLong_FromLongLong(value));
  return Py_NewRef(number);
}

PyObject* NewPair(int64_t first, int64_t second) {
  py::tuple pair(2);
  PyTuple_SET_ITEM(pair.ptr(), 0, NewNumber(first));
  PyTuple_SET_ITEM(pair.ptr(), 1, NewNumber(second));
  // A tuple of ints is in no cycle, so the garbage collector can ignore it.
  PyObject_GC_UnTrack(pair.ptr());
  return pair.release().ptr();
}

py::list RowOfNumbers(std::span<const int64_t> values) {
  py::list row(values.size());
  PyObject** const items = PySequence_Fast_ITEMS(row.ptr());
  // A row ends in a run of one value, such as padding, which is looked up once.
  size_t run = values.size();
  while (run > 0 && values[run - 1] == values.back()) --run;
  for (size_t i = 0; i < run; ++i) items[i] = NewNumber(values[i]);
  if (run == values.size()) return row;
  PyObject* const last = NewNumber(values.back());
  std::fill(items + run, items + values.size(), last);
  for (size_t i = run + 1; i < values.size(); ++i) Py_INCREF(last);
  return row;
}

// Rows are mostly padding, so equal neighbours share one tuple.
py::list RowOfPairs(std::span<const int64_t> values) {
  py::list row(values.size() / 2);
  PyObject** const items = PySequence_Fast_ITEMS(row.ptr());
  for (size_t i = 0; i < values.size(); i += 2) {
    const bool repeats =
        i > 0 && values[i] == values[i - 2] && values[i + 1] == values[i - 1];
    items[i / 2] = repeats ? Py_NewRef(items[i / 2 - 1])
                           : NewPair(values[i], values[i + 1]);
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
    rows.append(
        (step == 1 ? RowOfNumbers : RowOfPairs)(rest.first(length * step)));
    rest = rest.subspan(length * step);
  }
  return rows;
}

}  // namespace bertprep::python
