#ifndef BERTPREP_CC_CORE_UNIGRAM_FRONTIER_H_
#define BERTPREP_CC_CORE_UNIGRAM_FRONTIER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "cc/core/unigram/piece_table.h"

namespace bertprep {

// Viterbi's algorithm on a word, one character at a time. It keeps only the
// paths that might still be the start of the word's best path: one for each
// piece that might be partly read, and one that ends exactly at the last
// character.
//
// Each path has a label, which the paths that extend it inherit. PathFinder
// uses labels to learn which of the current paths wins in the end.
class Frontier {
 public:
  struct Path {
    // The path's score, without the token that is only partly read.
    double score = 0;
    uint32_t node = Trie::kRoot;
    // How many characters of the partly read piece have been read.
    uint16_t length = 0;
    uint16_t label = 0;
  };

  explicit Frontier(const PieceTable& pieces) : pieces_(pieces) {}

  void StartWord() { paths_.assign(1, {}); }

  // Advances by one character. Returns the last piece of the best path that
  // ends with that character: an id, or `~code` if that piece is an unknown
  // character.
  int32_t Take(char32_t code);

  // The live paths, by descending `length`. The last has no partly read piece.
  std::span<const Path> paths() const { return paths_; }

  // Relabels each path whose label is `winner` with its own index, and gives
  // all other paths the label kLost, since they cannot be best.
  void LabelPaths(uint16_t winner);

  // Returns the label that all paths share, ignoring those known not to be best
  // (kLost), or nullopt if they differ.
  std::optional<uint16_t> SoleLabel() const;

 private:
  static constexpr uint16_t kLost = UINT16_MAX;

  const PieceTable& pieces_;
  std::vector<Path> paths_ = {Path{}};
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_UNIGRAM_FRONTIER_H_
