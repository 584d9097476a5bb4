#ifndef BERTPREP_CC_CORE_PASSES_BACKEND_H_
#define BERTPREP_CC_CORE_PASSES_BACKEND_H_

#include <span>
#include <string_view>

#include "cc/core/lookup/compiled_vocab.h"
#include "cc/core/passes/window.h"

namespace bertprep {

// The passes, compiled for one set of instructions. Each has its own file.
struct Backend {
  std::string_view name;
  // Finds the pieces of every run in the window, except those of hard words.
  void (*run_passes)(const CompiledVocab& compiled, Window& window);
};

extern const Backend kScalarBackend;
extern const Backend kAvx2Backend;    // x86-64 only.
extern const Backend kAvx512Backend;  // x86-64 only.
extern const Backend kNeonBackend;    // AArch64 only.

// The back ends that this processor runs. The first is the default.
std::span<const Backend> AvailableBackends();

// The default, or the one that TF_BERTPREP_BACKEND names at first use.
const Backend& ActiveBackend();

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_PASSES_BACKEND_H_
