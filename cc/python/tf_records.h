#ifndef BERTPREP_CC_PYTHON_TF_RECORDS_H_
#define BERTPREP_CC_PYTHON_TF_RECORDS_H_

#include <pybind11/pybind11.h>

namespace bertprep::python {

// Adds what reads the documents of a corpus out of TFRecords.
void DefineTfRecords(pybind11::module_& module);

}  // namespace bertprep::python

#endif  // BERTPREP_CC_PYTHON_TF_RECORDS_H_
