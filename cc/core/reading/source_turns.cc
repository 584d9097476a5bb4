#include "cc/core/reading/source_turns.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "cc/core/base/error.h"

namespace bertprep {

SourceTurns DealTurns(const MixingPlan& plan, std::span<const double> taken) {
  const size_t width = taken.size();
  const size_t size = plan.weights.size();
  if (width == 0 || size % width != 0 || plan.limits.size() != size ||
      plan.dues.size() != size) {
    Refuse("a mixing plan needs a value for each run and source.");
  }
  SourceTurns turns;
  std::vector<double> before(taken.begin(), taken.end());
  std::vector<int64_t> counts(width);
  std::vector<int64_t> in_run(width);
  // A min-heap of each source's due time and index.
  std::vector<std::pair<double, size_t>> waiting;
  for (size_t row = 0; row < size; row += width) {
    const auto enqueue = [&](size_t source) {
      if (in_run[source] >= plan.limits[row + source]) return;
      const double n =
          before[source] + 0.5 + static_cast<double>(in_run[source]);
      waiting.emplace_back(n / plan.weights[row + source], source);
      std::ranges::push_heap(waiting, std::greater());
    };
    waiting.clear();
    for (size_t source = 0; source < width; ++source) enqueue(source);
    for (size_t i = 0; i < plan.run_size; ++i) {
      if (waiting.empty()) Refuse("a mixing plan's limits do not fill a run.");
      std::ranges::pop_heap(waiting, std::greater());
      const size_t source = waiting.back().second;
      waiting.pop_back();
      turns.sources.push_back(static_cast<int64_t>(source));
      turns.numbers.push_back(counts[source]++);
      ++in_run[source];
      enqueue(source);
    }
    for (size_t source = 0; source < width; ++source) {
      before[source] += static_cast<double>(std::exchange(in_run[source], 0));
      before[source] -= plan.dues[row + source];
    }
    turns.counts.insert(turns.counts.end(), counts.begin(), counts.end());
    turns.taken.insert(turns.taken.end(), before.begin(), before.end());
  }
  return turns;
}

}  // namespace bertprep
