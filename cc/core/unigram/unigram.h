#ifndef BERTPREP_CC_CORE_UNIGRAM_UNIGRAM_H_
#define BERTPREP_CC_CORE_UNIGRAM_UNIGRAM_H_

#include <cstddef>
#include <string_view>
#include <vector>

#include "cc/core/passes/raw_run_model.h"
#include "cc/core/text/metaspace.h"
#include "cc/core/unigram/piece_table.h"
#include "cc/core/unigram/quick_splitter.h"
#include "cc/core/unigram/spacing.h"

namespace bertprep {

// The fast Unigram tokenizer, which must agree with UnigramReference. A
// QuickSplitter splits most uncached runs (roughly words), and a PathFinder all
// other text.
class Unigram final : public RawRunModel {
 public:
  // `vocab` and `added` must outlive the model.
  Unigram(const Vocab& vocab, const AddedTokens& added, const Backend& backend);

  void Append(MarkedChars& chars, Pieces& out, size_t full_size) const override;
  Fit FitFor(const Pieces& out) const override;
  bool IsStartHard(std::string_view text, size_t pos,
                   bool with_origins) const override;
  size_t MemoryBytes() const override;

 protected:
  void SplitQuickly(FreshRuns& runs) const override { quick_.Split(runs); }
  bool NeedsContext(std::string_view run) const override {
    return spacing_.NeedsContext(run);
  }
  bool MayCutPlainText(std::string_view text, size_t begin,
                       size_t pos) const override {
    return spacing_.MayCut(text.substr(begin), pos - begin);
  }

 private:
  void FillWords(const Backend& backend);

  const Metaspace metaspace_;
  const Spacing spacing_;
  const PieceTable pieces_;
  const QuickSplitter quick_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_UNIGRAM_UNIGRAM_H_
