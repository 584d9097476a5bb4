#ifndef BERTPREP_CC_CORE_PACKING_SENTENCE_PAIRS_H_
#define BERTPREP_CC_CORE_PACKING_SENTENCE_PAIRS_H_

// Examples of two segments. The order of the random draws fixes every seeded
// result, so it may not change.

#include <cstddef>
#include <span>

#include "cc/core/base/random.h"
#include "cc/core/packing/documents.h"
#include "cc/core/packing/examples.h"
#include "cc/core/packing/packing.h"

namespace bertprep {

// BERT's pairs for next-sentence prediction, distributed as those of Google's
// create_pretraining_data.py are. The label marks a random partner.
ExampleRuns PackPairs(const TokenizedGroup& group,
                      std::span<const size_t> order, const PackOptions& options,
                      Random& random);

// ALBERT's pairs: two stretches of a document that follow each other, swapped
// half the time, which the label marks. They meet between sentences, or inside
// one that has no neighbour to share a row with. Nothing is trimmed, and only a
// lone id is left out.
ExampleRuns PackOrderedPairs(const TokenizedGroup& group,
                             std::span<const size_t> order,
                             const PackOptions& options, Random& random);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_PACKING_SENTENCE_PAIRS_H_
