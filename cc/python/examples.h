#ifndef BERTPREP_CC_PYTHON_EXAMPLES_H_
#define BERTPREP_CC_PYTHON_EXAMPLES_H_

#include <pybind11/pybind11.h>

namespace bertprep::python {

// Defines the bindings that turn documents into rows: token stores, packing and
// TFRecords.
void DefineExamples(pybind11::module_& module);

}  // namespace bertprep::python

#endif  // BERTPREP_CC_PYTHON_EXAMPLES_H_
