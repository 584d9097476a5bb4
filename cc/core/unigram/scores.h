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
  // The limit on a piece's length, which bounds the work for each character of
  // a text.
  static constexpr size_t kMaxPieceBytes = 1024;

  // Refuses a vocabulary whose scores or unknown id are missing or invalid.
  explicit Scores(const Vocab& vocab);

  double operator[](int32_t id) const { return scores_[id]; }
  std::span<const double> all() const { return scores_; }

  // The score of a character that has no piece.
  double unknown() const { return unknown_; }

 private:
  std::vector<double> scores_;
  double unknown_;
};

// Returns the special tokens that the options ask to tokenize as ordinary text.
// Most models list them among their pieces too, where they must not be matched.
std::vector<std::string_view> UnreachablePieces(const Vocab& vocab);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_UNIGRAM_SCORES_H_
