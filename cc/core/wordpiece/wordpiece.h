#ifndef BERTPREP_CC_CORE_WORDPIECE_WORDPIECE_H_
#define BERTPREP_CC_CORE_WORDPIECE_WORDPIECE_H_

#include <cstddef>
#include <memory>
#include <string_view>

#include "cc/core/passes/model.h"
#include "cc/core/trie/alphabet.h"
#include "cc/core/trie/trie.h"
#include "cc/core/wordpiece/char_table.h"
#include "cc/core/wordpiece/token_heads.h"

namespace bertprep {

// BERT's tokenizer. A run of ASCII is one word, and any other may be several.
// The fresh runs go through decode.h, walk.h and collect.h.
class WordPiece final : public Model {
 public:
  // The most letters that a word may have and still walk with the others.
  static constexpr size_t kMaxShortWord = 256;

  WordPiece(const Vocab& vocab, const AddedTokens& added);

  Fit FitFor(const Pieces& out) const override;
  bool Fits(std::string_view text) const override;
  bool MayCut(std::string_view text, size_t begin, size_t pos) const override;
  void SplitFresh(const Backend& backend, Window& window) const override;
  std::unique_ptr<SlowPath> NewSlowPath(Window& window) const override;
  size_t MemoryBytes() const override;

  const size_t max_short_word;   // Up to this many letters pass every limit.
  const size_t max_walked_word;  // And need no option of WordPiece.
  const Alphabet alphabet;
  const Trie trie;
  const CharTable chars;
  const TokenHeads heads;

 private:
  bool StandsForItself(std::string_view token) const;
  bool NoTokenCrosses(std::string_view text, size_t begin, size_t pos) const;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_WORDPIECE_WORDPIECE_H_
