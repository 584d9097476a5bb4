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

// The weights of a mixture's sources over time. The examples are divided into
// consecutive runs of `run_size`, each with its own weights. Every matrix has a
// row for each run, and a column for each source.
struct MixingPlan {
  size_t run_size;
  std::span<const double> weights;
  // The most examples that a source may give in the run.
  std::span<const int64_t> limits;
  // What is subtracted from a source's n (see above) when the run ends.
  std::span<const double> dues;
};

struct SourceTurns {
  std::vector<int64_t> sources;  // The source of each example.
  // For each example, how many earlier ones have the same source.
  std::vector<int64_t> numbers;
  // Matrices with a row for the end of each run of examples: how many examples
  // each source has given so far, and each source's n (see above).
  std::vector<int64_t> counts;
  std::vector<double> taken;
};

// Returns which source gives each example of `plan`. `taken` has each source's
// n (see above) at the start. Refuses matrices of unequal size, and a row of
// limits that totals less than `run_size`.
SourceTurns DealTurns(const MixingPlan& plan, std::span<const double> taken);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_READING_SOURCE_TURNS_H_
