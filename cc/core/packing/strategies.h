#ifndef BERTPREP_CC_CORE_PACKING_STRATEGIES_H_
#define BERTPREP_CC_CORE_PACKING_STRATEGIES_H_

// A group of documents -> its examples, in their final order:
//
//   const PackedGroup packed(group, options, shuffle, key);
//   const Selection all = {0, packed.examples().size()};
//   std::vector<int32_t> ids(packed.IdCount(all));
//   packed.Write(all, {sep_id, cls_id}, ids, splits, labels);

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "cc/core/base/random.h"
#include "cc/core/packing/packing.h"

namespace bertprep {

// Every `step`-th example from `first` on.
struct Selection {
  size_t first;
  size_t count;
  size_t step = 1;
};

class PackedGroup {
 public:
  // Packs as `options.strategy` says. With `shuffle`, the documents are
  // shuffled before and the examples after. `group` must outlive this.
  PackedGroup(const Group& group, const PackOptions& options, bool shuffle,
              Key key);

  const Examples& examples() const { return examples_; }

  // Refuses a selection that goes past the last example.
  size_t IdCount(Selection which) const;

  // Writes the ids, the splits of the segments, and a label for each pair.
  void Write(Selection which, std::array<int32_t, 2> sep_and_cls,
             std::span<int32_t> ids, std::span<int64_t> splits,
             std::span<bool> labels) const;

 private:
  const Group& group_;
  Examples examples_{1};
  std::vector<size_t> order_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_PACKING_STRATEGIES_H_
