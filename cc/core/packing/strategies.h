#ifndef BERTPREP_CC_CORE_PACKING_STRATEGIES_H_
#define BERTPREP_CC_CORE_PACKING_STRATEGIES_H_

// Packs a group of documents into examples, and shuffles them:
//
//   const PackedGroup packed(group, options, shuffle, key);
//   packed.Append(number, {sep_id, cls_id}, ids, splits);

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "cc/core/base/random.h"
#include "cc/core/packing/packing.h"

namespace bertprep {

class PackedGroup {
 public:
  // Packs as `options.strategy` says. With `shuffle`, the documents are
  // shuffled before and the examples after. `group` must outlive this.
  PackedGroup(const TokenizedGroup& group, const PackOptions& options,
              bool shuffle, Key key);

  const ExampleRuns& examples() const { return examples_; }

  // Appends an example's ids, and the end of each of its segments. Returns the
  // label of a pair. Refuses a number past the last example.
  bool Append(size_t number, std::array<int32_t, 2> sep_and_cls,
              std::vector<int32_t>& ids, std::vector<int64_t>& splits) const;

  // Prefetches an example's ids, which a shuffle leaves too scattered for the
  // processor to predict.
  void Prefetch(size_t number) const;

  // Writes how many ids the examples before each one hold, and then all of
  // them, counting `further` for each example's special tokens.
  void CountIds(size_t further, std::span<int64_t> counts) const;

  // Where an example begins among the group's ids.
  int64_t PlaceOf(size_t number) const {
    return examples_.Segment(order_.at(number), 0).front().begin;
  }

 private:
  const TokenizedGroup& group_;
  ExampleRuns examples_{1};
  std::vector<size_t> order_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_PACKING_STRATEGIES_H_
