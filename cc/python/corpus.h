#ifndef BERTPREP_CC_PYTHON_CORPUS_H_
#define BERTPREP_CC_PYTHON_CORPUS_H_

#include <pybind11/pybind11.h>

namespace bertprep::python {

// Defines the bindings that tf_bertprep/corpus reads a corpus with. They are
// private, and do not validate the arrays that they are given.
void DefineCorpus(pybind11::module_& module);

}  // namespace bertprep::python

#endif  // BERTPREP_CC_PYTHON_CORPUS_H_
