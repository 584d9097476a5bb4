#include "cc/core/packing/best_fit.h"

#include <algorithm>
#include <functional>
#include <map>
#include <tuple>
#include <vector>

#include "cc/core/base/shuffle.h"
#include "cc/core/packing/packing.h"

namespace bertprep {
namespace {

// Assigns each range of ids in `runs` to an example, by best-fit decreasing.
// Returns, for each range, the index of the first range in its example.
std::vector<size_t> Fit(std::span<const Run> runs, size_t budget) {
  std::vector<size_t> by_size = Order(runs.size(), nullptr);
  std::ranges::stable_sort(by_size, std::greater(),
                           [&](size_t run) { return runs[run].size; });
  std::vector<size_t> examples(runs.size());
  std::vector<size_t> firsts;
  std::multimap<size_t, size_t> by_room;
  for (const size_t run : by_size) {
    const size_t size = kSepAndCls.size + runs[run].size;
    size_t room = kSepAndCls.size + budget;
    size_t example = firsts.size();
    if (const auto fit = by_room.lower_bound(size); fit != by_room.end()) {
      std::tie(room, example) = *fit;
      by_room.erase(fit);
      firsts[example] = std::min(firsts[example], run);
    } else {
      firsts.push_back(run);
    }
    examples[run] = example;
    if (room - size > kSepAndCls.size) by_room.emplace(room - size, example);
  }
  for (size_t& example : examples) example = firsts[example];
  return examples;
}

}  // namespace

ExampleRuns PackBestFit(const TokenizedGroup& group,
                        std::span<const size_t> order, size_t budget) {
  const ExampleRuns parts =
      PackSentences(group, order, budget, /*goes_on=*/false);
  std::vector<Run> runs(parts.size());
  for (size_t i = 0; i < runs.size(); ++i) runs[i] = parts.Segment(i, 0)[0];

  const std::vector<size_t> example_of = Fit(runs, budget);
  std::vector<size_t> sorted = Order(runs.size(), nullptr);
  std::ranges::stable_sort(sorted, {},
                           [&](size_t run) { return example_of[run]; });
  ExampleRuns examples(1);
  examples.kept_count = parts.kept_count;
  for (size_t i = 0; i < sorted.size(); ++i) {
    examples.Append(runs[sorted[i]]);
    if (i + 1 < sorted.size() &&
        example_of[sorted[i + 1]] == example_of[sorted[i]]) {
      examples.Append(kSepAndCls);
    } else {
      examples.EndSegment();
    }
  }
  return examples;
}

}  // namespace bertprep
