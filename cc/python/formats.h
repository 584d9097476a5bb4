#ifndef BERTPREP_CC_PYTHON_FORMATS_H_
#define BERTPREP_CC_PYTHON_FORMATS_H_

#include <pybind11/pybind11.h>

namespace bertprep::python {

// Adds PlacedTexts, and the parsers of JSON Lines, tables and wikiextractor.
void DefineFormats(pybind11::module_& module);

}  // namespace bertprep::python

#endif  // BERTPREP_CC_PYTHON_FORMATS_H_
