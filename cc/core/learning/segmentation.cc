#include "cc/core/learning/segmentation.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <span>

namespace bertprep {
namespace {

// The fixed-point weight of one occurrence. Integers, unlike floats, give the
// same result on every machine.
constexpr int64_t kUnit = 64;

// Estimates the share of a word's count that stands for unseen words, by Ney's
// discount n1 / (n1 + 2 n2), where n1 and n2 words occur once and twice. It is
// estimated for each range of word lengths, since a long word seen once seldom
// recurs.
class UnseenShares {
 public:
  explicit UnseenShares(std::span<const Candidates::Word> words) {
    for (const Candidates::Word& word : words) {
      if (word.occurrences <= 2) ++counts_[RangeOf(word)][word.occurrences - 1];
    }
  }

  // Returns the weight that is set aside for `word`: the discount on one of its
  // occurrences, scaled by the word's mixture weight.
  int64_t Of(const Candidates::Word& word) const {
    const auto [once, twice] = counts_[RangeOf(word)];
    const int64_t share =
        std::max<int64_t>(1, kUnit * (once + 1) / (once + 2 * twice + 2));
    return share * word.count / word.occurrences;
  }

 private:
  static size_t RangeOf(const Candidates::Word& word) {
    return std::bit_width(word.end - word.begin);
  }

  static constexpr size_t kRanges =
      std::bit_width(Candidates::kMaxWordSize) + 1;

  std::array<std::array<int64_t, 2>, kRanges> counts_ = {};
};

}  // namespace

Segmentation::Segmentation(const Candidates& candidates)
    : candidates_(candidates),
      is_chosen_(candidates.pieces().size()),
      matches_(candidates.position_count()) {
  const UnseenShares unseen(candidates.words());
  for (const Candidates::Word& word : candidates.words()) {
    const auto index = static_cast<uint32_t>(weights_.size());
    const int64_t weight = word.count * kUnit;
    weights_.push_back({weight, weight - unseen.Of(word)});
    for (auto at = word.begin; at < word.end; ++at) matches_[at].word = index;
    Retrace(index);
  }
}

int64_t Segmentation::Saving(Candidates::Id id) const {
  const Candidates::Piece& piece = candidates_.pieces()[id];
  const uint8_t fallback = FallbackSize(piece);
  int64_t saving = 0;
  for (const Candidates::Position at : candidates_.PositionsOf(piece)) {
    const GreedyMatch& match = matches_[at];
    if (!match.is_taken || match.size > piece.size) continue;
    saving += weights_[match.word].split * (matches_[at + fallback].tokens -
                                            matches_[at + piece.size].tokens);
  }
  if (piece.word != Candidates::kNone) {
    const GreedyMatch& first = matches_[candidates_.words()[piece.word].begin];
    saving += weights_[piece.word].whole * (first.tokens - 1);
  }
  return saving;
}

void Segmentation::Toggle(Candidates::Id id) {
  const Candidates::Piece& piece = candidates_.pieces()[id];
  const bool is_chosen = is_chosen_[id] = !is_chosen_[id];
  const uint8_t size = is_chosen ? piece.size : FallbackSize(piece);
  for (const Candidates::Position at : candidates_.PositionsOf(piece)) {
    if (matches_[at].size > piece.size) continue;
    matches_[at].size = size;
    Retrace(matches_[at].word);
  }
  if (piece.word != Candidates::kNone) {
    Weights& weights = weights_[piece.word];
    weights.split += is_chosen ? -weights.whole : weights.whole;
  }
}

// Returns the length that matches where `piece` would, if it is not chosen:
// that of its longest chosen prefix, or 1.
uint8_t Segmentation::FallbackSize(const Candidates::Piece& piece) const {
  Candidates::Id id = piece.prefix;
  while (id != Candidates::kNone && !is_chosen_[id]) {
    id = candidates_.pieces()[id].prefix;
  }
  return id == Candidates::kNone ? 1 : candidates_.pieces()[id].size;
}

// Recomputes `tokens` and `is_taken` at every position of a word.
void Segmentation::Retrace(uint32_t word) {
  const Candidates::Word& bounds = candidates_.words()[word];
  for (auto at = bounds.end; at-- > bounds.begin;) {
    GreedyMatch& match = matches_[at];
    match.tokens = 1 + matches_[at + match.size].tokens;
    match.is_taken = false;
  }
  for (auto at = bounds.begin; at < bounds.end; at += matches_[at].size) {
    matches_[at].is_taken = true;
  }
}

}  // namespace bertprep
