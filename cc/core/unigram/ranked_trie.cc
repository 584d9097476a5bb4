#include "cc/core/unigram/ranked_trie.h"

#include <algorithm>
#include <span>

namespace bertprep {
namespace {

// A rank has 39 bits and a sign for a path's score.
constexpr double kMaxUnits = 0x1p39;
// A lattice with less room would not be worth its while.
constexpr double kLeastLetters = 256;

// How many units make 1, if the units are as large as leaves every score whole.
// It is 0 if they would be too small, or if a score is above 0: two unknown
// letters might then beat the piece that they spell.
double UnitsInOne(const Scores& scores) {
  const double most = kMaxUnits / kLeastLetters / -scores.unknown();
  double units = 1;
  const auto fits = [&](double score) {
    if (score > 0 || units > most) return false;
    while (units <= most &&
           score * units !=
               static_cast<double>(static_cast<int64_t>(score * units))) {
      units *= 2;
    }
    return units <= most;
  };
  return fits(scores.unknown()) && std::ranges::all_of(scores.all(), fits)
             ? units
             : 0;
}

}  // namespace

RankedTrie::RankedTrie(const PieceTable& pieces) {
  constexpr uint64_t kNoParent = (uint64_t{1} << Node::kIndexBits) - 1;
  const double units = UnitsInOne(pieces.scores);
  const std::span<const Trie::Node> source = pieces.trie.nodes();
  if (units == 0 || source.size() > kNoParent ||
      pieces.lengths.size() > size_t{Rank::kUnknownLetter}) {
    return;
  }
  const auto rank_of = [&](double score, int32_t letters, int32_t id) {
    return Rank::Of(static_cast<int64_t>(score * units),
                    std::min(letters, Rank::kMaxLetters), id);
  };
  const int64_t unknown =
      rank_of(pieces.scores.unknown(), 1, Rank::kUnknownLetter);
  max_letters_ =
      static_cast<int64_t>((kMaxUnits - 1) / units / -pieces.scores.unknown());

  nodes_ = ZeroedArray<Node>(source.size());
  for (uint32_t i = 0; i < source.size(); ++i) {
    const uint64_t parent = std::min<uint64_t>(source[i].parent, kNoParent);
    const int32_t id = parent == kNoParent ? kNoId : pieces.IdAt(i);
    const bool is_first_letter = i < pieces.alphabet.size();
    nodes_[i].rank = is_first_letter ? unknown : Rank::kNone;
    if (id != kNoId) {
      nodes_[i].rank = rank_of(pieces.scores[id], pieces.lengths[id], id);
    }
    nodes_[i].links |= (uint64_t{source[i].base} << Node::kIndexBits | parent)
                       << 16;
    if (parent != kNoParent && parent != Trie::kRoot) {
      nodes_[parent].links |= Letter::BitOf(i - source[parent].base);
    }
  }
}

}  // namespace bertprep
