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
// paths that may still win: one for each piece that may be under way, and one
// that ends with the last character.
//
// A path has a label, which the paths that grow out of it inherit.
class Frontier {
 public:
  struct Path {
    double score = 0;  // Up to the piece that is under way.
    uint32_t node = Trie::kRoot;
    uint16_t length = 0;  // Of that piece so far.
    uint16_t label = 0;
  };

  explicit Frontier(const PieceTable& pieces) : pieces_(pieces) {}

  void StartWord() { paths_.assign(1, {}); }

  // Returns the last piece of the best path to the end of this character: an
  // id, or the complement of `code` if that is unknown.
  int32_t Take(char32_t code);

  // The longest first, so the last has no piece under way.
  std::span<const Path> paths() const { return paths_; }

  // Labels each path that has the label `winner` with its index, and the others
  // as lost.
  void LabelPaths(uint16_t winner);

  // The label of the paths that are not lost, if they all have the same.
  std::optional<uint16_t> SoleLabel() const;

 private:
  static constexpr uint16_t kLost = UINT16_MAX;

  const PieceTable& pieces_;
  std::vector<Path> paths_ = {Path{}};
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_UNIGRAM_FRONTIER_H_
