#ifndef BERTPREP_CC_CORE_PASSES_PASSES_H_
#define BERTPREP_CC_CORE_PASSES_PASSES_H_

// Only a back end includes this: see lanes.h.

#include "cc/core/passes/collect.h"
#include "cc/core/passes/decode.h"
#include "cc/core/passes/probe.h"
#include "cc/core/passes/recall.h"
#include "cc/core/passes/scan.h"
#include "cc/core/passes/walk.h"

namespace bertprep::passes {

// Each pass goes over the whole window with hardly a branch, and leaves the
// next one only what it could not settle.
template <typename Lanes>
void Run(const CompiledVocab& compiled, Window& window) {
  Scan<Lanes>(compiled, window);
  Probe<Lanes>(compiled, window).Run();
  Recall<Lanes>(compiled, window);
  if (window.fresh_count == 0) return;
  Decode<Lanes>(compiled, window);
  Walk<Lanes>(compiled, window).Run();
  Collect<Lanes>(window);
  Remember<Lanes>(compiled, window);
}

}  // namespace bertprep::passes

#endif  // BERTPREP_CC_CORE_PASSES_PASSES_H_
