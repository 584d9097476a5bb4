#ifndef BERTPREP_CC_CORE_PACKING_SENTENCE_PAIRS_H_
#define BERTPREP_CC_CORE_PACKING_SENTENCE_PAIRS_H_

// BERT's pairs for next-sentence prediction, distributed as those of Google's
// create_pretraining_data.py are. The order of the random draws fixes every
// seeded result, so it may not change.

#include <cstddef>
#include <cstdint>
#include <span>

#include "cc/core/base/random.h"
#include "cc/core/packing/documents.h"
#include "cc/core/packing/examples.h"
#include "cc/core/packing/packing.h"

namespace bertprep {

// Where the second segment of a random pair may come from.
struct Partners {
  // For each document, a number that never falls. Documents with the same one
  // may be parts of a single longer document, so they are never paired.
  std::span<const int64_t> families;
  // If all are one family, document i is paired with spares[spare_choices[i]].
  Documents spares;
  std::span<const int64_t> spare_choices;
};

// No document may be empty. Refuses one that has no partner.
Examples PackPairs(const Documents& documents, std::span<const size_t> order,
                   const Partners& partners, const PackOptions& options,
                   Random& random);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_PACKING_SENTENCE_PAIRS_H_
