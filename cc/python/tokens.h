#ifndef BERTPREP_CC_PYTHON_TOKENS_H_
#define BERTPREP_CC_PYTHON_TOKENS_H_

#include <pybind11/pybind11.h>

#include "cc/core/tokenizer/compiled_vocab.h"

namespace bertprep::python {

// Adds the methods that tokenize texts into the fields of `numpy.Tokens`.
void DefineTokens(pybind11::module_& module,
                  pybind11::class_<CompiledVocab>& vocab);

}  // namespace bertprep::python

#endif  // BERTPREP_CC_PYTHON_TOKENS_H_
