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

// Unigram's slow path: splits words of any length in bounded memory. It emits
// the first pieces of a long word as soon as every path that might still be the
// best shares them.
class PathFinder {
 public:
  PathFinder(const PieceTable& pieces, const Metaspace& metaspace, Pieces& out)
      : pieces_(pieces), out_(out), splitter_(metaspace), frontier_(pieces) {}

  // Appends the pieces of `chars`, and is allowed to stop once `out` has
  // `full_size` pieces.
  void Append(MarkedChars& chars, size_t full_size);

 private:
  // Once this many characters are buffered, look for a shared prefix to emit.
  static constexpr size_t kLeastHeld = 256;
  // If more characters than this stay buffered, read ahead to learn which path
  // wins.
  static constexpr size_t kMostHeld = 8192;

  void Take(Char c);
  void FinishWord();
  void FindWinner(MarkedChars& chars);
  void EmitSharedPrefix();
  size_t StartOfPieceTo(size_t end) const;
  void EmitPathTo(size_t end);
  void Emit(int32_t id, Extent extent);
  void FuseUnknown(int32_t piece, Extent extent);
  void EmitUnknown();

  const PieceTable& pieces_;
  Pieces& out_;
  MetaspaceSplitter splitter_;
  Frontier frontier_;
  // The label of the paths that might still be the best. No path with another
  // label can be.
  uint16_t winner_ = 0;
  // Viterbi's back pointers: for each buffered character, the last piece of the
  // best path that ends after it. It is an id, or `~code` for an unknown
  // character.
  std::vector<int32_t> last_pieces_;
  // The extent of each buffered character, if offsets are wanted.
  std::vector<Extent> extents_;
  size_t held_limit_ = kLeastHeld;
  bool starts_word_ = true;
  // The text of the consecutive unknown pieces that are being fused into one.
  std::string unknown_text_;
  Extent unknown_extent_ = {};
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_UNIGRAM_PATH_FINDER_H_
