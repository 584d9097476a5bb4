#ifndef BERTPREP_CC_CORE_UNIGRAM_QUICK_SPLITTER_H_
#define BERTPREP_CC_CORE_UNIGRAM_QUICK_SPLITTER_H_

#include <cstddef>

#include "cc/core/passes/fresh_runs.h"
#include "cc/core/text/metaspace.h"
#include "cc/core/unigram/letter_table.h"
#include "cc/core/unigram/piece_table.h"
#include "cc/core/unigram/ranked_trie.h"
#include "cc/core/unigram/spacing.h"

namespace bertprep {

// Splits fresh runs, many in one Lattice. It leaves
// a run whose characters affect one another, and one that falls back to bytes.
class QuickSplitter {
 public:
  // `pieces` and `spacing` must outlive the splitter.
  QuickSplitter(const PieceTable& pieces, const Spacing& spacing,
                const Metaspace& metaspace);

  void Split(FreshRuns& runs) const;

  size_t MemoryBytes() const {
    return trie_.MemoryBytes() + letters_.MemoryBytes();
  }

 private:
  struct Room;
  template <bool kOrigins>
  class Batch;

  const PieceTable& pieces_;
  const Metaspace metaspace_;
  const bool
      reads_inner_spaces_;  // Such as U+00A0, between two words of a run.
  const RankedTrie trie_;
  const LetterTable letters_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_UNIGRAM_QUICK_SPLITTER_H_
