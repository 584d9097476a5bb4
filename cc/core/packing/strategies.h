#ifndef BERTPREP_CC_CORE_PACKING_STRATEGIES_H_
#define BERTPREP_CC_CORE_PACKING_STRATEGIES_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "cc/core/packing/packing.h"
#include "cc/core/packing/sentence_pairs.h"

namespace bertprep {

// Packs as `options.strategy` says. Only pairs need `partners` and `random`.
inline Examples PackExamples(const Documents& documents,
                             std::span<const size_t> order,
                             const Partners& partners,
                             std::span<const int32_t> separator,
                             const PackOptions& options, Random& random) {
  switch (options.strategy) {
    case Strategy::kNextSentence:
      return PackPairs(documents, order, partners, options, random);
    case Strategy::kFullSentences:
      return PackSentences(documents, order, options.budget, separator);
    case Strategy::kDocSentences:
      return PackSentences(documents, order, options.budget, {});
    case Strategy::kContiguous:
      return PackContiguous(documents, order, options.budget);
    case Strategy::kLines:
      break;
  }
  return PackLines(documents, order, options.budget);
}

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_PACKING_STRATEGIES_H_
