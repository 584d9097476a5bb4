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

// Unigram's fast path: splits many uncached runs (roughly words) together in
// one Lattice. It leaves a run to the slow path if the run's characters affect
// each other's normalization, or if one needs byte fallback tokens.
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
  // handled on the fast path when it separates two words that the scan did not
  // cut apart.
  const bool reads_inner_spaces_;
  const ScoredTrie trie_;
  const LetterTable letters_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_UNIGRAM_QUICK_SPLITTER_H_
