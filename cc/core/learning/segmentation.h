#ifndef BERTPREP_CC_CORE_LEARNING_SEGMENTATION_H_
#define BERTPREP_CC_CORE_LEARNING_SEGMENTATION_H_

#include <cstdint>
#include <vector>

#include "cc/core/learning/candidates.h"

namespace bertprep {

// Tracks how greedy matching splits every word, given all single characters and
// the chosen candidates. It is updated incrementally, and computes how many
// tokens each candidate would save.
//
// New text has words that the corpus lacks. To model them, a share of each
// word's count must be split into pieces even if the whole word is chosen.
class Segmentation {
 public:
  explicit Segmentation(const Candidates& candidates);

  bool IsChosen(Candidates::Id id) const { return is_chosen_[id]; }

  // Returns how many fewer tokens the corpus takes with this piece than without
  // it, in fixed point. Several occurrences in one word are counted
  // independently.
  int64_t Saving(Candidates::Id id) const;

  // Adds the piece to the vocabulary, or removes it if it is already chosen.
  void Toggle(Candidates::Id id);

 private:
  // What greedy matching does when it starts at one position of a word.
  struct GreedyMatch {
    uint32_t word = 0;
    // The length of the longest chosen piece here, not counting the whole word.
    uint8_t size = 1;
    // How many tokens the rest of the word takes from here.
    uint8_t tokens = 0;
    // Whether the word's current split has a piece that begins here.
    bool is_taken = false;
  };

  struct Weights {
    // The weight of the word's occurrences that are split into pieces.
    int64_t split;
    // How much of that weight becomes one token if the whole word is chosen.
    int64_t whole;
  };

  uint8_t FallbackSize(const Candidates::Piece& piece) const;
  void Retrace(uint32_t word);

  const Candidates& candidates_;
  std::vector<bool> is_chosen_;
  std::vector<GreedyMatch> matches_;  // Indexed by Candidates::Position.
  std::vector<Weights> weights_;      // Indexed by word.
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_LEARNING_SEGMENTATION_H_
