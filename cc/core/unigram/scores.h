#ifndef BERTPREP_CC_CORE_UNIGRAM_SCORES_H_
#define BERTPREP_CC_CORE_UNIGRAM_SCORES_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "cc/core/vocab/vocab.h"

namespace bertprep {

// The log probabilities of a Unigram model's pieces.
class Scores {
 public:
  // It bounds the work for each character of a text.
  static constexpr size_t kMaxPieceBytes = 1024;

  // Refuses a vocabulary that is not a whole Unigram model.
  explicit Scores(const Vocab& vocab);

  double operator[](int32_t id) const { return scores_[id]; }
  std::span<const double> all() const { return scores_; }

  // That of a character that is not a piece.
  double unknown() const { return unknown_; }

 private:
  std::vector<double> scores_;
  double unknown_;
};

// The special tokens that are split like any other text. Most models have them
// among their pieces, where the best path must not find them.
std::vector<std::string_view> UnreachablePieces(const Vocab& vocab);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_UNIGRAM_SCORES_H_
