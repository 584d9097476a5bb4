#ifndef BERTPREP_CC_CORE_LEARNING_VOCAB_LEARNER_H_
#define BERTPREP_CC_CORE_LEARNING_VOCAB_LEARNER_H_

#include <cstddef>
#include <string>
#include <unordered_set>
#include <vector>

#include "cc/core/learning/candidates.h"
#include "cc/core/learning/segmentation.h"
#include "cc/core/learning/word_counts.h"

namespace bertprep {

// Chooses the vocabulary with which greedy matching takes the fewest tokens.
//
// Each round adds the pieces that save most, more than there is room for, and
// then drops those that save least. The room grows from round to round. So a
// piece that longer ones have made idle gives its slot to another.
class VocabLearner {
 public:
  // `size` counts the `reserved` tokens, which are fewer. If they are a whole
  // vocabulary, `is_base` has the new pieces priced beside its own.
  VocabLearner(const WordCounts& counts, std::vector<std::string> reserved,
               size_t size, bool is_base = false);
  VocabLearner(const VocabLearner&) = delete;
  VocabLearner& operator=(const VocabLearner&) = delete;

  // The least size at which every word of the corpus can be spelled.
  size_t least_full_size() const { return least_full_size_; }

  size_t rounds_left() const { return rooms_.size(); }
  void RunRound();

  // The reserved tokens, single characters, and then pieces by what they save.
  std::vector<std::string> Tokens() const;

 private:
  void AddAlphabet(const WordCounts& counts, size_t size);
  void MoveTowards(size_t count);
  std::string TokenOf(Candidates::Id id) const;

  const std::string suffix_indicator_;
  const std::unordered_set<std::string> reserved_;
  std::vector<std::string> fixed_tokens_;
  size_t least_full_size_;
  std::vector<size_t> rooms_;  // For pieces, in each round from last to next.
  const Candidates candidates_;
  Segmentation segmentation_;
  size_t piece_count_ = 0;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_LEARNING_VOCAB_LEARNER_H_
