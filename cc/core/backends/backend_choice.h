#ifndef BERTPREP_CC_CORE_BACKENDS_BACKEND_CHOICE_H_
#define BERTPREP_CC_CORE_BACKENDS_BACKEND_CHOICE_H_

#include <span>

#include "cc/core/passes/backend.h"

namespace bertprep {

extern const Backend kScalarBackend;
extern const Backend kAvx2Backend;    // x86-64 only.
extern const Backend kAvx512Backend;  // x86-64 only.
extern const Backend kNeonBackend;    // AArch64 only.

// The back ends that this processor runs. The first is the default.
std::span<const Backend> AvailableBackends();

// The default, or the one that TF_BERTPREP_BACKEND names at first use.
const Backend& ActiveBackend();

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_BACKENDS_BACKEND_CHOICE_H_
