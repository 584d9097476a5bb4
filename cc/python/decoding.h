#ifndef BERTPREP_CC_PYTHON_DECODING_H_
#define BERTPREP_CC_PYTHON_DECODING_H_

#include <pybind11/pybind11.h>

#include "cc/core/tokenizer/compiled_vocab.h"

namespace bertprep::python {

// Adds the method `new_decoder`, which tf_bertprep/_core.pyi describes.
void DefineDecoding(pybind11::class_<CompiledVocab>& vocab);

}  // namespace bertprep::python

#endif  // BERTPREP_CC_PYTHON_DECODING_H_
