#ifndef BERTPREP_CC_CORE_BACKENDS_BACKEND_CHOICE_H_
#define BERTPREP_CC_CORE_BACKENDS_BACKEND_CHOICE_H_

#include <span>

#include "cc/core/passes/backend.h"

namespace bertprep {

extern const Backend kScalarBackend;
extern const Backend kAvx2Backend;    // Defined on x86-64 only.
extern const Backend kAvx512Backend;  // Defined on x86-64 only.
extern const Backend kNeonBackend;    // Defined on AArch64 only.

// Returns the back ends that this processor supports. The first is the default.
std::span<const Backend> AvailableBackends();

// Returns the back end that the environment variable TF_BERTPREP_BACKEND names,
// or else the default. The variable is read on the first call.
const Backend& ActiveBackend();

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_BACKENDS_BACKEND_CHOICE_H_
