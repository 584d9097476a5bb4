#include "cc/core/packing/strategies.h"

#include <algorithm>

#include "cc/core/base/error.h"
#include "cc/core/base/shuffle.h"
#include "cc/core/packing/best_fit.h"
#include "cc/core/packing/sentence_pairs.h"

namespace bertprep {
namespace {

Examples Pack(const Group& group, std::span<const size_t> order,
              const PackOptions& options, Random& random) {
  switch (options.strategy) {
    case Strategy::kNextSentence:
      return PackPairs(group, order, options, random);
    case Strategy::kSentenceOrder:
      return PackOrderedPairs(group, order, options, random);
    case Strategy::kFullSentences:
      return PackSentences(group, order, options.budget, /*goes_on=*/true);
    case Strategy::kDocSentences:
      return PackSentences(group, order, options.budget, /*goes_on=*/false);
    case Strategy::kContiguous:
      return PackContiguous(group, order, options.budget);
    case Strategy::kBestFit:
      return PackBestFit(group, order, options.budget);
    case Strategy::kLines:
      break;
  }
  return PackLines(group, order, options.budget);
}

}  // namespace

PackedGroup::PackedGroup(const Group& group, const PackOptions& options,
                         bool shuffle, Key key)
    : group_(group) {
  Random random(key.value());
  Random* const shuffler = shuffle ? &random : nullptr;
  examples_ = Pack(group, Order(group.size(), shuffler), options, random);
  order_ = Order(examples_.size(), shuffler);
}

size_t PackedGroup::IdCount(Selection which) const {
  const auto [first, count, step] = which;
  if (count > 0 && first + (count - 1) * step >= order_.size()) {
    Refuse("a selection goes past the last of ", order_.size(), " examples.");
  }
  size_t size = 0;
  for (size_t row = 0; row < count; ++row) {
    for (size_t i = 0; i < examples_.segment_count(); ++i) {
      for (const Run run : examples_.Segment(order_[first + row * step], i)) {
        size += run.size;
      }
    }
  }
  return size;
}

void PackedGroup::Write(Selection which, std::array<int32_t, 2> sep_and_cls,
                        std::span<int32_t> ids, std::span<int64_t> splits,
                        std::span<bool> labels) const {
  int32_t* out = ids.data();
  auto split = splits.begin();
  *split++ = 0;
  for (size_t row = 0; row < which.count; ++row) {
    const size_t example = order_[which.first + row * which.step];
    for (size_t i = 0; i < examples_.segment_count(); ++i) {
      for (const Run run : examples_.Segment(example, i)) {
        if (run.begin == kSep.begin) {
          std::copy_n(sep_and_cls.begin(), run.size, out);
        } else {
          group_.CopyIds(run, out);
        }
        out += run.size;
      }
      *split++ = out - ids.data();
    }
    if (!labels.empty()) labels[row] = examples_.labels[example];
  }
}

}  // namespace bertprep
