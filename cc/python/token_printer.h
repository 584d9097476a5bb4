#ifndef BERTPREP_CC_PYTHON_TOKEN_PRINTER_H_
#define BERTPREP_CC_PYTHON_TOKEN_PRINTER_H_

#include <pybind11/pybind11.h>

namespace bertprep::python {

// Adds the class `TokenPrinter`, which tf_bertprep/_core.pyi describes.
void DefineTokenPrinter(pybind11::module_& module);

}  // namespace bertprep::python

#endif  // BERTPREP_CC_PYTHON_TOKEN_PRINTER_H_
