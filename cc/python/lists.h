#ifndef BERTPREP_CC_PYTHON_LISTS_H_
#define BERTPREP_CC_PYTHON_LISTS_H_

#include <pybind11/pybind11.h>

#include <cstdint>

#include "cc/python/outputs.h"

namespace bertprep::python {

// Returns a list for each row of `values`, whose rows have these `lengths`. A
// negative value gives None. If `values` has two columns, each item is a tuple.
pybind11::list AsLists(const Array<int64_t>& values,
                       const Array<int64_t>& lengths);

}  // namespace bertprep::python

#endif  // BERTPREP_CC_PYTHON_LISTS_H_
