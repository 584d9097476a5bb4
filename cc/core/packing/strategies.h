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
  // Packs by `options.strategy`. With `shuffle`, the documents are shuffled
  // before packing and the examples after it. `group` must outlive this object.
  PackedGroup(const TokenizedGroup& group, const PackOptions& options,
              bool shuffle, Key key);

  const ExampleRuns& examples() const { return examples_; }

  // Appends the ids of the example with index `number` to `ids`, and the offset
  // in `ids` at which each of its segments ends to `splits`. Returns the
  // example's next-sentence or sentence-order label, or false if it has none.
  // Throws if `number` is out of range.
  bool Append(size_t number, std::array<int32_t, 2> sep_and_cls,
              std::vector<int32_t>& ids, std::vector<int64_t>& splits) const;

  // Prefetches an example's ids, which a shuffle leaves too scattered for the
  // processor to predict.
  void Prefetch(size_t number) const;

  // Writes the cumulative token counts of the examples, starting with 0. Each
  // example counts `further` more tokens, for its special tokens.
  void CountIds(size_t further, std::span<int64_t> counts) const;

  // Returns the position of an example's first id among the group's ids.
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
