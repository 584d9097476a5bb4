#ifndef BERTPREP_CC_CORE_ROWS_TRIM_H_
#define BERTPREP_CC_CORE_ROWS_TRIM_H_

#include <cstdint>
#include <span>
#include <string_view>

namespace bertprep {

enum class TrimStrategy : uint8_t {
  kRoundRobin,     // Deals one item at a time, first segment first.
  kWaterfall,      // Fills each segment before the next gets any.
  kShrinkLongest,  // Cuts from the longest; of equals, from the first.
  // These three are transformers'.
  kLongestFirst,  // As the last, but an odd item goes to what was longer.
  kOnlyFirst,     // The others stay whole, even if they pass the budget.
  kOnlySecond,
};

// From "round_robin" and the like.
TrimStrategy ParseTrimStrategy(std::string_view name);

// Shares `budget`, which is not negative, among segments of these `lengths`.
// On return, lengths[i] is how many leading items segment i keeps.
void Trim(TrimStrategy strategy, int64_t budget, std::span<int64_t> lengths);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_ROWS_TRIM_H_
