#include "cc/core/unigram/frontier.h"

#include <algorithm>
#include <limits>

namespace bertprep {

int32_t Frontier::Take(char32_t code) {
  const Symbol symbol = pieces_.alphabet.SymbolOf(code);
  Path unknown = paths_.back();
  unknown.score += pieces_.scores.unknown();
  Path best = {.score = -std::numeric_limits<double>::infinity()};
  int32_t best_piece = kNoId;
  bool is_known = false;
  size_t kept = 0;
  for (Path path : paths_) {
    if (!pieces_.trie.Step(path.node, symbol)) continue;
    ++path.length;
    paths_[kept++] = path;
    const int32_t id = pieces_.IdAt(path.node);
    if (id == kNoId) continue;
    is_known = path.length == 1;
    const double score = path.score + pieces_.scores[id];
    if (score <= best.score) continue;
    best = {.score = score, .label = path.label};
    best_piece = id;
  }
  if (!is_known && unknown.score > best.score) {
    best = unknown;
    best_piece = ~static_cast<int32_t>(code);
  }
  paths_.resize(kept);
  paths_.push_back(best);
  return best_piece;
}

void Frontier::LabelPaths(uint16_t winner) {
  for (size_t i = 0; i < paths_.size(); ++i) {
    paths_[i].label = paths_[i].label == winner ? i : kLost;
  }
}

std::optional<uint16_t> Frontier::SoleLabel() const {
  const uint16_t least = std::ranges::min(paths_, {}, &Path::label).label;
  const auto agrees = [least](const Path& path) {
    return path.label == least || path.label == kLost;
  };
  return std::ranges::all_of(paths_, agrees) ? std::optional(least)
                                             : std::nullopt;
}

}  // namespace bertprep
