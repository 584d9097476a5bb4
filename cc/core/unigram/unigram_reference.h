#ifndef BERTPREP_CC_CORE_UNIGRAM_UNIGRAM_REFERENCE_H_
#define BERTPREP_CC_CORE_UNIGRAM_UNIGRAM_REFERENCE_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "cc/core/text/added_tokens.h"
#include "cc/core/text/metaspace.h"
#include "cc/core/text/normalizer.h"
#include "cc/core/text/reference_model.h"
#include "cc/core/text/steps.h"
#include "cc/core/unigram/scores.h"
#include "cc/core/vocab/vocab.h"

namespace bertprep {

// Unigram as Hugging Face's tokenizers run it, written for clarity: each word
// is split alone, into the pieces whose scores have the highest sum.
class UnigramReference : public ReferenceModel {
 public:
  // `vocab` and `added` must outlive the reference.
  UnigramReference(const Vocab& vocab, const AddedTokens& added);

  void AppendSegment(std::string_view text, Extent segment,
                     Pieces& out) const override;

 private:
  // A token that covers the characters [begin, end) of a word.
  struct Piece {
    int32_t id;
    size_t begin;
    size_t end;
  };

  void AppendWord(std::span<const Char> word, Pieces& out) const;
  std::vector<Piece> BestPath(std::span<const Char> word) const;
  std::vector<int32_t> IdsOf(const std::string& piece) const;
  int32_t Find(std::string_view piece) const;

  const Vocab& vocab_;
  const AddedTokens& added_;
  const Steps steps_;
  const Metaspace metaspace_;
  const Scores scores_;
  std::unordered_map<std::string_view, int32_t> ids_;
  size_t longest_piece_ = 1;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_UNIGRAM_UNIGRAM_REFERENCE_H_
