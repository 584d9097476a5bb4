#ifndef BERTPREP_CC_CORE_LEARNING_SEGMENTATION_H_
#define BERTPREP_CC_CORE_LEARNING_SEGMENTATION_H_

#include <cstdint>
#include <vector>

#include "cc/core/learning/candidates.h"

namespace bertprep {

// How greedy matching splits every word, given all single characters and the
// chosen candidates. It follows each change of choice, and prices the next.
//
// New text has words that the corpus lacks. They are modelled by setting aside
// a share of each word's count, which must be split even if the word is chosen.
class Segmentation {
 public:
  explicit Segmentation(const Candidates& candidates);

  bool IsChosen(Candidates::Id id) const { return is_chosen_[id]; }

  // How many fewer tokens the words take with this piece than without, in a
  // fixed unit. Several occurrences in one word are priced apart.
  int64_t Saving(Candidates::Id id) const;

  // Chooses the piece, or drops it if it is chosen.
  void Toggle(Candidates::Id id);

 private:
  // What matching does from one place on.
  struct Step {
    uint32_t word = 0;
    uint8_t size = 1;       // Of the longest piece here, except a whole word.
    uint8_t tokens = 0;     // From here to the end of the word.
    bool is_taken = false;  // A piece of the word begins here.
  };

  struct Weights {
    int64_t split;  // Of the word's steps.
    int64_t whole;  // What choosing the word takes off that.
  };

  uint8_t FallbackSize(const Candidates::Piece& piece) const;
  void Retrace(uint32_t word);

  const Candidates& candidates_;
  std::vector<bool> is_chosen_;
  std::vector<Step> steps_;       // By place.
  std::vector<Weights> weights_;  // By word.
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_LEARNING_SEGMENTATION_H_
