#ifndef BERTPREP_CC_CORE_PACKING_BEST_FIT_H_
#define BERTPREP_CC_CORE_PACKING_BEST_FIT_H_

#include <cstddef>
#include <span>

#include "cc/core/packing/documents.h"
#include "cc/core/packing/examples.h"

namespace bertprep {

// Packs whole documents, with [SEP] [CLS] between them, into examples of at
// most `budget` ids: the longest goes first, each into the fullest example that
// has room for it. Only a document that is longer than an example is cut,
// between sentences where it can be. Within an example, and among the first
// documents of the examples, documents keep the given `order`.
ExampleRuns PackBestFit(const TokenizedGroup& group,
                        std::span<const size_t> order, size_t budget);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_PACKING_BEST_FIT_H_
