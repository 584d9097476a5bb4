#ifndef BERTPREP_CC_PYTHON_LEARNING_H_
#define BERTPREP_CC_PYTHON_LEARNING_H_

#include <pybind11/pybind11.h>

namespace bertprep::python {

// Defines the classes that `learn_vocab` uses: WordCounts and VocabLearner.
void DefineLearning(pybind11::module_& module);

}  // namespace bertprep::python

#endif  // BERTPREP_CC_PYTHON_LEARNING_H_
