#ifndef BERTPREP_CC_PYTHON_TF_RECORDS_H_
#define BERTPREP_CC_PYTHON_TF_RECORDS_H_

#include <pybind11/pybind11.h>

namespace bertprep::python {

// Defines the bindings that read a corpus's documents from TFRecords.
void DefineTfRecords(pybind11::module_& module);

}  // namespace bertprep::python

#endif  // BERTPREP_CC_PYTHON_TF_RECORDS_H_
