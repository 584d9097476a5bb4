#ifndef BERTPREP_CC_CORE_PACKING_SENTENCE_PAIRS_H_
#define BERTPREP_CC_CORE_PACKING_SENTENCE_PAIRS_H_

// Packs examples of two segments. Seeded results depend on the order of the
// random draws, so that order must not change.

#include <cstddef>
#include <span>

#include "cc/core/base/random.h"
#include "cc/core/packing/documents.h"
#include "cc/core/packing/examples.h"
#include "cc/core/packing/packing.h"

namespace bertprep {

// Makes BERT's pairs for next-sentence prediction, with the same distribution
// as Google's create_pretraining_data.py. The label is true if the second
// segment is from a random document.
ExampleRuns PackPairs(const TokenizedGroup& group,
                      std::span<const size_t> order, const PackOptions& options,
                      Random& random);

// Makes ALBERT's pairs for sentence-order prediction: two consecutive spans of
// a document, swapped half the time. The label is true if they are swapped.
//
// The spans meet between sentences, or inside a sentence that cannot share a
// row with the next one. Nothing is trimmed, and only a lone id is dropped.
ExampleRuns PackOrderedPairs(const TokenizedGroup& group,
                             std::span<const size_t> order,
                             const PackOptions& options, Random& random);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_PACKING_SENTENCE_PAIRS_H_
