#ifndef BERTPREP_CC_PYTHON_CORPUS_H_
#define BERTPREP_CC_PYTHON_CORPUS_H_

#include <pybind11/pybind11.h>

namespace bertprep::python {

// Adds the stages that tf_bertprep/corpus is built on. They trust its arrays.
void DefineCorpus(pybind11::module_& module);

}  // namespace bertprep::python

#endif  // BERTPREP_CC_PYTHON_CORPUS_H_
