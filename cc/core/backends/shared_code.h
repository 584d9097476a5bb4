#ifndef BERTPREP_CC_CORE_BACKENDS_SHARED_CODE_H_
#define BERTPREP_CC_CORE_BACKENDS_SHARED_CODE_H_

// All that the passes use and that other files use too. A back end includes
// this before it turns its instructions on: see passes/lanes.h.

#include "cc/core/backends/backend_choice.h"
#include "cc/core/bpe/bpe.h"
#include "cc/core/bpe/pattern.h"
#include "cc/core/bpe/symbols.h"
#include "cc/core/passes/lanes.h"
#include "cc/core/wordpiece/tiles.h"
#include "cc/core/wordpiece/wordpiece.h"

#endif  // BERTPREP_CC_CORE_BACKENDS_SHARED_CODE_H_
