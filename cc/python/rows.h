#ifndef BERTPREP_CC_PYTHON_ROWS_H_
#define BERTPREP_CC_PYTHON_ROWS_H_

#include <pybind11/pybind11.h>

#include "cc/core/tokenizer/compiled_vocab.h"

namespace bertprep::python {

// Defines the option classes for rows, and the methods of `vocab` that make
// rows.
void DefineRows(pybind11::module_& module,
                pybind11::class_<CompiledVocab>& vocab);

}  // namespace bertprep::python

#endif  // BERTPREP_CC_PYTHON_ROWS_H_
