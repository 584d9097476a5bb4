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

// BERT's tokenizer. The scan cuts text into runs at ASCII white space and
// punctuation. A run that is all ASCII is always one word, but any other might
// be several. Uncached runs go through the passes in decode.h, walk.h and
// collect.h.
class WordPiece final : public Model {
 public:
  // The longest word, in characters, that the SIMD passes split.
  static constexpr size_t kMaxShortWord = 256;

  WordPiece(const Vocab& vocab, const AddedTokens& added);

  Fit FitFor(const Pieces& out) const override;
  bool Fits(std::string_view text) const override;
  bool MayCut(std::string_view text, size_t begin, size_t pos) const override;
  void SplitFresh(const Backend& backend, Window& window) const override;
  std::unique_ptr<SlowPath> NewSlowPath(Window& window) const override;
  size_t MemoryBytes() const override;

  // A word of up to this many characters is within every limit on word length.
  const size_t max_short_word;
  // The SIMD passes split words of up to this many characters. Longer words
  // take the slow path, since a length limit or `split_unknown_characters`
  // might apply to them.
  const size_t max_walked_word;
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
