#ifndef BERTPREP_CC_PYTHON_GRAPH_TABLES_H_
#define BERTPREP_CC_PYTHON_GRAPH_TABLES_H_

#include <pybind11/pybind11.h>

#include "cc/core/tokenizer/compiled_vocab.h"

namespace bertprep::python {

// Defines the bindings that give the core's tables to the portable graph, which
// uses only TensorFlow's own ops. tf_bertprep/_core.pyi describes each
// function.
void DefineGraphTables(pybind11::module_& module,
                       pybind11::class_<CompiledVocab>& vocab);

}  // namespace bertprep::python

#endif  // BERTPREP_CC_PYTHON_GRAPH_TABLES_H_
