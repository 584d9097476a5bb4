#include "cc/core/packing/strategies.h"

#include <algorithm>

#include "cc/core/base/error.h"
#include "cc/core/base/shuffle.h"
#include "cc/core/packing/best_fit.h"
#include "cc/core/packing/sentence_pairs.h"

namespace bertprep {
namespace {

ExampleRuns Pack(const TokenizedGroup& group, std::span<const size_t> order,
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
      return PackContiguous(group, order, options.budget,
                            options.separates_blocks);
    case Strategy::kBestFit:
      return PackBestFit(group, order, options.budget);
    case Strategy::kLines:
      break;
  }
  return PackLines(group, order, options.budget);
}

}  // namespace

PackedGroup::PackedGroup(const TokenizedGroup& group,
                         const PackOptions& options, bool shuffle, Key key)
    : group_(group) {
  Random random(key.value());
  Random* const shuffler = shuffle ? &random : nullptr;
  examples_ = Pack(group, Order(group.size(), shuffler), options, random);
  order_ = Order(examples_.size(), shuffler);
}

void PackedGroup::Prefetch(size_t number) const {
  constexpr size_t kLine = 64;
  if (number >= order_.size()) return;
  for (size_t i = 0; i < examples_.segment_count(); ++i) {
    for (const Run run : examples_.Segment(order_[number], i)) {
      if (run.begin == kSep.begin) continue;
      const std::span<const std::byte> bytes = group_.BytesOf(run);
      for (size_t at = 0; at < bytes.size(); at += kLine) {
        __builtin_prefetch(&bytes[at]);
      }
    }
  }
}

void PackedGroup::CountIds(size_t further, std::span<int64_t> counts) const {
  size_t count = 0;
  for (size_t number = 0; number < order_.size(); ++number) {
    counts[number] = static_cast<int64_t>(count);
    count += examples_.IdCount(order_[number]) + further;
  }
  counts[order_.size()] = static_cast<int64_t>(count);
}

bool PackedGroup::Append(size_t number, std::array<int32_t, 2> sep_and_cls,
                         std::vector<int32_t>& ids,
                         std::vector<int64_t>& splits) const {
  if (number >= order_.size()) {
    Refuse("there is no example ", number, " among ", order_.size(), ".");
  }
  const size_t example = order_[number];
  for (size_t i = 0; i < examples_.segment_count(); ++i) {
    for (const Run run : examples_.Segment(example, i)) {
      const size_t end = ids.size();
      ids.resize(end + run.size);
      if (run.begin == kSep.begin) {
        std::copy_n(sep_and_cls.begin(), run.size, ids.data() + end);
      } else {
        group_.CopyIds(run, ids.data() + end);
      }
    }
    splits.push_back(std::ssize(ids));
  }
  return !examples_.labels.empty() && examples_.labels[example];
}

}  // namespace bertprep
