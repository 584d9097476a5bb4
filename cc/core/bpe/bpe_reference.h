#ifndef BERTPREP_CC_CORE_BPE_BPE_REFERENCE_H_
#define BERTPREP_CC_CORE_BPE_BPE_REFERENCE_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "cc/core/bpe/bpe_rules.h"
#include "cc/core/text/added_tokens.h"
#include "cc/core/text/reference_model.h"
#include "cc/core/text/steps.h"

namespace bertprep {

// Byte-pair encoding as Hugging Face's tokenizers do it, written for clarity.
// It takes time quadratic in the length of a word.
class BpeReference final : public ReferenceModel {
 public:
  // `vocab` and `added` must outlive the reference.
  BpeReference(const Vocab& vocab, const AddedTokens& added);

  void AppendSegment(std::string_view text, Extent segment,
                     Pieces& out) const override;

 private:
  using Word = std::vector<BpeSymbol>;

  std::vector<Word> SplitByPattern(std::vector<Char> chars) const;
  std::vector<Word> SplitAtMarks(std::span<const Char> chars,
                                 bool starts_text) const;
  void Merge(Word& word) const;

  const VocabOptions& options_;
  const AddedTokens& added_;
  const Steps steps_;
  const BpeRules rules_;
  std::map<std::pair<int32_t, int32_t>, size_t> ranks_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_BPE_BPE_REFERENCE_H_
