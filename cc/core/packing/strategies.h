#ifndef BERTPREP_CC_CORE_PACKING_STRATEGIES_H_
#define BERTPREP_CC_CORE_PACKING_STRATEGIES_H_

// A group of documents -> its examples, in their final order:
//
//   const PackedGroup packed =
//       PackGroup(documents, partners, {&sep_id, 1}, options, shuffle, key);
//   packed.Write(ids, splits, is_random_next);

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "cc/core/base/random.h"
#include "cc/core/packing/packing.h"
#include "cc/core/packing/sentence_pairs.h"

namespace bertprep {

struct PackedGroup {
  Examples examples;
  std::vector<size_t> order;

  size_t split_count() const {
    return examples.size() * examples.segment_count() + 1;
  }

  // `is_random_next` has a value for each example if they are pairs.
  void Write(std::span<int32_t> ids, std::span<int64_t> splits,
             std::span<bool> is_random_next) const;
};

// Packs as `options.strategy` says. With `shuffle`, the documents are shuffled
// before and the examples after. Only pairs need `partners`. The result points
// into `documents`, `partners` and `separator`.
PackedGroup PackGroup(const Documents& documents, const Partners& partners,
                      std::span<const int32_t> separator,
                      const PackOptions& options, bool shuffle, Key key);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_PACKING_STRATEGIES_H_
