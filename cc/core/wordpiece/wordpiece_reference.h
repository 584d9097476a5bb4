#ifndef BERTPREP_CC_CORE_WORDPIECE_WORDPIECE_REFERENCE_H_
#define BERTPREP_CC_CORE_WORDPIECE_WORDPIECE_REFERENCE_H_

#include <cstdint>
#include <string_view>
#include <unordered_map>

#include "cc/core/text/added_tokens.h"
#include "cc/core/text/pieces.h"
#include "cc/core/text/reference_model.h"
#include "cc/core/text/word_splitter.h"
#include "cc/core/vocab/vocab.h"

namespace bertprep {

// WordPiece as BERT defines it, written for clarity. The fast tokenizer must
// give the same result.
class WordPieceReference final : public ReferenceModel {
 public:
  // `vocab` and `added` must outlive the reference.
  WordPieceReference(const Vocab& vocab, const AddedTokens& added);

  void AppendSegment(std::string_view text, Extent segment,
                     Pieces& out) const override;

 private:
  bool SplitWord(const Word& word, Pieces& out) const;
  int32_t Find(const Word& word, size_t begin, size_t end) const;

  const Vocab& vocab_;
  const AddedTokens& added_;
  std::unordered_map<std::string_view, int32_t> ids_;
  // The longest token's length in bytes, which bounds its length in characters.
  size_t longest_token_ = 0;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_WORDPIECE_WORDPIECE_REFERENCE_H_
