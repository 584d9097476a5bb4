#ifndef BERTPREP_CC_CORE_UNIGRAM_PATH_FINDER_H_
#define BERTPREP_CC_CORE_UNIGRAM_PATH_FINDER_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "cc/core/unigram/piece_table.h"
#include "cc/core/words/normalizer.h"
#include "cc/core/words/pieces.h"

namespace bertprep {

// Splits words of any length, one character at a time. It gives out the start
// of a long word as soon as every path that may still win has that start.
//
// So it holds a few hundred characters, unless the first piece depends on the
// word's length, as in "aaaa...". It then holds four bytes for each character,
// and an extent if `out` has origins.
class PathFinder {
 public:
  PathFinder(const PieceTable& pieces, Pieces& out)
      : pieces_(pieces), out_(out) {}

  // Adds a character to the word.
  void Take(Char c);

  // Appends the rest of the word's pieces, if there is a word.
  void FinishWord();

 private:
  static constexpr size_t kLeastHeld = 256;

  // A piece that may be under way.
  struct Search {
    uint32_t node;
    size_t start;  // Among the characters that are held.
    double score;  // Of the best path to its start.
  };

  size_t StartOfPieceTo(size_t end) const;
  size_t LastSharedPlace() const;
  void GiveOutPathTo(size_t end);
  void GiveOut(int32_t id, Extent extent);
  void FuseUnknown(int32_t piece, Extent extent);
  void GiveOutUnknown();

  const PieceTable& pieces_;
  Pieces& out_;
  std::vector<Search> searches_;  // Earliest first.
  double score_ = 0;              // Of the best path to the last character.
  // For each character that is held, the last piece of the best path to its
  // end: an id, or the complement of the code of an unknown character.
  std::vector<int32_t> last_pieces_;
  std::vector<Extent> extents_;  // Of the same, if `out` has origins.
  size_t held_limit_ = kLeastHeld;
  bool starts_word_ = true;
  std::string unknown_text_;  // Of the unknown pieces that are being fused.
  Extent unknown_extent_ = {};
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_UNIGRAM_PATH_FINDER_H_
