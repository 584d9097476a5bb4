#ifndef BERTPREP_CC_CORE_BACKENDS_SHARED_CODE_H_
#define BERTPREP_CC_CORE_BACKENDS_SHARED_CODE_H_

// Includes every header that the passes share with other files. A back end
// includes this before it enables its instruction set, so that shared inline
// functions are compiled for the baseline processor. See passes/lanes.h.

#include "cc/core/backends/backend_choice.h"
#include "cc/core/bpe/bpe.h"
#include "cc/core/bpe/pattern.h"
#include "cc/core/bpe/symbols.h"
#include "cc/core/passes/lanes.h"
#include "cc/core/wordpiece/tiles.h"
#include "cc/core/wordpiece/wordpiece.h"

#endif  // BERTPREP_CC_CORE_BACKENDS_SHARED_CODE_H_
