#ifndef BERTPREP_CC_CORE_UNIGRAM_QUICK_SPLITTER_H_
#define BERTPREP_CC_CORE_UNIGRAM_QUICK_SPLITTER_H_

#include <cstddef>

#include "cc/core/passes/fresh_runs.h"
#include "cc/core/text/metaspace.h"
#include "cc/core/unigram/letter_table.h"
#include "cc/core/unigram/piece_table.h"
#include "cc/core/unigram/scored_trie.h"
#include "cc/core/unigram/spacing.h"

namespace bertprep {

// Unigram's fast path: splits many uncached runs together in one Lattice. It
// leaves a run unsettled if its characters affect each other's normalization,
// or if it falls back to bytes.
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
  struct Scratch;
  template <bool kOrigins>
  class Batch;

  const PieceTable& pieces_;
  const Metaspace metaspace_;
  // Whether a character that normalizes to a space, such as U+00A0, can be
  // handled between two words of one run.
  const bool reads_inner_spaces_;
  const ScoredTrie trie_;
  const LetterTable letters_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_UNIGRAM_QUICK_SPLITTER_H_
