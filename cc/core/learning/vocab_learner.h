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

// Learns a WordPiece vocabulary that minimizes the corpus's token count under
// greedy matching.
//
// Each round adds the pieces that save most tokens, more than its budget
// allows, and then drops those that save least. The budget grows from round to
// round. So a piece that longer ones have made redundant is replaced.
class VocabLearner {
 public:
  // `size` is the final size including the `reserved` tokens, and must exceed
  // their number. Set `is_base` if those are an existing vocabulary to extend:
  // its pieces then count as chosen when the savings of new ones are computed.
  VocabLearner(const WordCounts& counts, std::vector<std::string> reserved,
               size_t size, bool is_base = false);
  VocabLearner(const VocabLearner&) = delete;
  VocabLearner& operator=(const VocabLearner&) = delete;

  // The smallest vocabulary size at which no word of the corpus is unknown.
  size_t least_full_size() const { return least_full_size_; }

  size_t rounds_left() const { return budgets_.size(); }
  void RunRound();

  // Returns the vocabulary: the reserved tokens, the single characters, and
  // then the pieces in descending order of the tokens that they save.
  std::vector<std::string> Tokens() const;

 private:
  void AddAlphabet(const WordCounts& counts, size_t size);
  void MoveTowards(size_t count);
  std::string TokenOf(Candidates::Id id) const;

  const std::string suffix_indicator_;
  const std::unordered_set<std::string> reserved_;
  std::vector<std::string> fixed_tokens_;
  size_t least_full_size_;
  // How many pieces each remaining round may keep. The next round's is last.
  std::vector<size_t> budgets_;
  const Candidates candidates_;
  Segmentation segmentation_;
  size_t piece_count_ = 0;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_LEARNING_VOCAB_LEARNER_H_
