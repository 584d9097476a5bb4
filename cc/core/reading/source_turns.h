#ifndef BERTPREP_CC_CORE_READING_SOURCE_TURNS_H_
#define BERTPREP_CC_CORE_READING_SOURCE_TURNS_H_

// The order in which the sources of a mixture give their examples. A source
// that has given n examples is due at the time (n + 1/2) / weight, and the
// earliest goes next. Of two that are due at once, the first source goes.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace bertprep {

// Consecutive runs of `run_size` examples, each with its own weights. Every
// matrix has a row for each run, and a column for each source.
struct MixingPlan {
  size_t run_size;
  std::span<const double> weights;
  std::span<const int64_t> limits;  // The most that a source gives in the run.
  std::span<const double> dues;     // Taken off a source's n after the run.
};

struct SourceTurns {
  std::vector<int64_t> sources;  // Of each example.
  std::vector<int64_t> numbers;  // How many of its source's come before it.
  // Matrices: after each run, each source's count of examples, and its n.
  std::vector<int64_t> counts;
  std::vector<double> taken;
};

// `taken` has each source's n before the first run. Refuses matrices of unequal
// size, and limits that do not fill a run.
SourceTurns DealTurns(const MixingPlan& plan, std::span<const double> taken);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_READING_SOURCE_TURNS_H_
