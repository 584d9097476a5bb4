#ifndef BERTPREP_CC_PYTHON_SHARDS_H_
#define BERTPREP_CC_PYTHON_SHARDS_H_

#include <pybind11/pybind11.h>

namespace bertprep::python {

// Defines the bindings that read examples from the shards that `prepare` wrote.
void DefineShards(pybind11::module_& module);

}  // namespace bertprep::python

#endif  // BERTPREP_CC_PYTHON_SHARDS_H_
