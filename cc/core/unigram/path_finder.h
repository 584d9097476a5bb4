#ifndef BERTPREP_CC_CORE_UNIGRAM_PATH_FINDER_H_
#define BERTPREP_CC_CORE_UNIGRAM_PATH_FINDER_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "cc/core/text/marked_chars.h"
#include "cc/core/text/metaspace.h"
#include "cc/core/text/pieces.h"
#include "cc/core/unigram/frontier.h"
#include "cc/core/unigram/piece_table.h"

namespace bertprep {

// Splits words of any length in bounded memory. It gives out the start of a
// long word as soon as every path that may still win has that start.
class PathFinder {
 public:
  PathFinder(const PieceTable& pieces, const Metaspace& metaspace, Pieces& out)
      : pieces_(pieces), out_(out), splitter_(metaspace), frontier_(pieces) {}

  // Appends the pieces of `chars`, and may stop once `out` has `full_size`.
  void Append(MarkedChars& chars, size_t full_size);

 private:
  // In characters. When so many are held, it looks for a start to give out.
  static constexpr size_t kLeastHeld = 256;
  // When more stay held, it reads ahead to learn which path wins.
  static constexpr size_t kMostHeld = 8192;

  void Take(Char c);
  void FinishWord();
  void FindWinner(MarkedChars& chars);
  void GiveOutSharedStart();
  size_t StartOfPieceTo(size_t end) const;
  void GiveOutPathTo(size_t end);
  void GiveOut(int32_t id, Extent extent);
  void FuseUnknown(int32_t piece, Extent extent);
  void GiveOutUnknown();

  const PieceTable& pieces_;
  Pieces& out_;
  MetaspaceSplitter splitter_;
  Frontier frontier_;
  uint16_t winner_ = 0;  // Paths with any other label are known to lose.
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
