#ifndef BERTPREP_CC_CORE_ROWS_TRIM_H_
#define BERTPREP_CC_CORE_ROWS_TRIM_H_

#include <cstdint>
#include <span>
#include <string_view>

namespace bertprep {

// How the segments of a row share its length when they do not all fit.
enum class TrimStrategy : uint8_t {
  // Gives each segment one item in turn, starting with the first.
  kRoundRobin,
  kWaterfall,  // Fills each segment before the next gets any.
  // Removes items from the longest segment, and on a tie from the first.
  kShrinkLongest,
  // The remaining strategies are those of transformers.
  // Like kShrinkLongest, but if the budget does not divide evenly, the extra
  // item goes to the segment that was longer.
  kLongestFirst,
  // These trim only the first, or only the second, segment. The others stay
  // whole, even over the budget.
  kOnlyFirst,
  kOnlySecond,
};

// Parses a name such as "round_robin", and refuses an unknown one.
TrimStrategy ParseTrimStrategy(std::string_view name);

// Shares `budget`, which is not negative, among segments of these `lengths`.
// On return, lengths[i] is how many leading items segment i keeps.
void Trim(TrimStrategy strategy, int64_t budget, std::span<int64_t> lengths);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_ROWS_TRIM_H_
