#include "cc/core/unigram/scored_trie.h"

#include <algorithm>
#include <span>

namespace bertprep {
namespace {

// A ScoredPiece has 39 bits and a sign for a path's score.
constexpr double kMaxUnits = 0x1p39;
// The fast path is not worthwhile if scores overflow in fewer letters than
// this.
constexpr double kLeastLetters = 256;

// Returns the smallest power of two that scales every score to an integer.
// Returns 0 if that scale is too large, or if a score is positive: two unknown
// letters might then beat the piece that they spell.
double IntegerScale(const Scores& scores) {
  const double most = kMaxUnits / kLeastLetters / -scores.unknown();
  double scale = 1;
  const auto fits = [&](double score) {
    if (score > 0 || scale > most) return false;
    while (scale <= most &&
           score * scale !=
               static_cast<double>(static_cast<int64_t>(score * scale))) {
      scale *= 2;
    }
    return scale <= most;
  };
  return fits(scores.unknown()) && std::ranges::all_of(scores.all(), fits)
             ? scale
             : 0;
}

}  // namespace

ScoredTrie::ScoredTrie(const PieceTable& pieces) {
  constexpr uint64_t kNoParent = (uint64_t{1} << Node::kIndexBits) - 1;
  const double scale = IntegerScale(pieces.scores);
  const std::span<const Trie::Node> source = pieces.trie.nodes();
  if (scale == 0 || source.size() > kNoParent ||
      pieces.lengths.size() > size_t{ScoredPiece::kUnknownLetter}) {
    return;
  }
  const auto pack = [&](double score, int32_t letters, int32_t id) {
    return ScoredPiece::Of(static_cast<int64_t>(score * scale),
                           std::min(letters, ScoredPiece::kMaxLetters), id);
  };
  const int64_t unknown =
      pack(pieces.scores.unknown(), 1, ScoredPiece::kUnknownLetter);
  max_letters_ =
      static_cast<int64_t>((kMaxUnits - 1) / scale / -pieces.scores.unknown());

  nodes_ = ZeroedArray<Node>(source.size());
  for (uint32_t i = 0; i < source.size(); ++i) {
    const uint64_t parent = std::min<uint64_t>(source[i].parent, kNoParent);
    const int32_t id = parent == kNoParent ? kNoId : pieces.IdAt(i);
    const bool is_first_letter = i < pieces.alphabet.size();
    nodes_[i].scored = is_first_letter ? unknown : ScoredPiece::kNone;
    if (id != kNoId) {
      nodes_[i].scored = pack(pieces.scores[id], pieces.lengths[id], id);
    }
    nodes_[i].links |= (uint64_t{source[i].base} << Node::kIndexBits | parent)
                       << 16;
    if (parent != kNoParent && parent != Trie::kRoot) {
      nodes_[parent].links |= Letter::BitOf(i - source[parent].base);
    }
  }
}

}  // namespace bertprep
