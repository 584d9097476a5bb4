#ifndef BERTPREP_CC_PYTHON_LISTS_H_
#define BERTPREP_CC_PYTHON_LISTS_H_

#include <pybind11/pybind11.h>

#include <cstdint>

#include "cc/python/outputs.h"

namespace bertprep::python {

// Returns a list for each row of `values`, whose rows have these `lengths`. A
// negative value is None, and with a second axis of two, each is a tuple.
// Rows are mostly padding, so equal neighbours share one object.
pybind11::list AsLists(const Array<int64_t>& values,
                       const Array<int64_t>& lengths);

}  // namespace bertprep::python

#endif  // BERTPREP_CC_PYTHON_LISTS_H_
