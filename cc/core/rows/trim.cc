#include "cc/core/rows/trim.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <ranges>
#include <vector>

#include "cc/core/base/error.h"

namespace bertprep {
namespace {

void TrimWaterfall(int64_t budget, std::span<int64_t> lengths) {
  for (int64_t& length : lengths) {
    length = std::min(length, budget);
    budget -= length;
  }
}

// Cuts every segment to the highest common length that the budget allows. The
// rest of the budget goes to the cut segments, one item each, in order.
void TrimToLevel(int64_t budget, std::ranges::range auto lengths) {
  int64_t level = 0;
  while (true) {
    const int64_t above = std::ranges::count_if(
        lengths, [level](int64_t length) { return length > level; });
    if (above == 0) return;
    const int64_t rise = budget / above;
    if (rise == 0) break;
    for (const int64_t length : lengths) {
      budget -= std::clamp<int64_t>(length - level, 0, rise);
    }
    level += rise;
  }
  for (int64_t& length : lengths) {
    if (length > level) length = budget-- > 0 ? level + 1 : level;
  }
}

void TrimLongestFirst(int64_t budget, std::span<int64_t> lengths) {
  std::vector<size_t> order(lengths.size());
  std::iota(order.rbegin(), order.rend(), 0);
  const auto length_of = [&](size_t i) { return lengths[i]; };
  std::ranges::stable_sort(order, std::greater(), length_of);
  std::vector<int64_t> sorted(order.size());
  std::ranges::transform(order, sorted.begin(), length_of);
  TrimToLevel(budget, std::span(sorted));
  for (size_t i = 0; i < order.size(); ++i) lengths[order[i]] = sorted[i];
}

void TrimOnly(size_t index, int64_t budget, std::span<int64_t> lengths) {
  if (index >= lengths.size()) return;
  for (size_t i = 0; i < lengths.size(); ++i) {
    if (i != index) budget -= std::min(budget, lengths[i]);
  }
  lengths[index] = std::min(lengths[index], budget);
}

}  // namespace

TrimStrategy ParseTrimStrategy(std::string_view name) {
  if (name == "round_robin") return TrimStrategy::kRoundRobin;
  if (name == "waterfall") return TrimStrategy::kWaterfall;
  if (name == "shrink_longest") return TrimStrategy::kShrinkLongest;
  if (name == "longest_first") return TrimStrategy::kLongestFirst;
  if (name == "only_first") return TrimStrategy::kOnlyFirst;
  if (name == "only_second") return TrimStrategy::kOnlySecond;
  Refuse("trim=", Quoted(name),
         R"( is unknown; use "round_robin", "waterfall", "shrink_longest", )",
         R"("longest_first", "only_first" or "only_second".)");
}

void Trim(TrimStrategy strategy, int64_t budget, std::span<int64_t> lengths) {
  switch (strategy) {
    case TrimStrategy::kRoundRobin:
      TrimToLevel(budget, lengths);
      break;
    case TrimStrategy::kWaterfall:
      TrimWaterfall(budget, lengths);
      break;
    case TrimStrategy::kShrinkLongest:
      TrimToLevel(budget, lengths | std::views::reverse);
      break;
    case TrimStrategy::kLongestFirst:
      TrimLongestFirst(budget, lengths);
      break;
    case TrimStrategy::kOnlyFirst:
    case TrimStrategy::kOnlySecond:
      TrimOnly(strategy == TrimStrategy::kOnlyFirst ? 0 : 1, budget, lengths);
      break;
  }
}

}  // namespace bertprep
