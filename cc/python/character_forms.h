#ifndef BERTPREP_CC_PYTHON_CHARACTER_FORMS_H_
#define BERTPREP_CC_PYTHON_CHARACTER_FORMS_H_

#include <pybind11/pybind11.h>

#include "cc/core/vocab/vocab.h"

namespace bertprep::python {

// Returns the normalized form of every character, without context, as the int32
// arrays of `Characters` in tf_bertprep/ops/portable/tables.py.
pybind11::dict CharacterForms(const VocabOptions& options);

}  // namespace bertprep::python

#endif  // BERTPREP_CC_PYTHON_CHARACTER_FORMS_H_
