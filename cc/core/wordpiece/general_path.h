#ifndef BERTPREP_CC_CORE_TOKENIZER_GENERAL_PATH_H_
#define BERTPREP_CC_CORE_TOKENIZER_GENERAL_PATH_H_

#include <cstddef>
#include <string_view>
#include <vector>

#include "cc/core/lookup/compiled_vocab.h"
#include "cc/core/words/pieces.h"
#include "cc/core/words/word_splitter.h"

namespace bertprep {

// Tokenizes word by word, with the reference's own WordSplitter and the trie.
// It is slow, and takes whatever the passes cannot: words that need their
// context, and options that the tables cannot express.
class GeneralPath {
 public:
  explicit GeneralPath(const CompiledVocab& compiled)
      : compiled_(compiled),
        options_(compiled.vocab.options()),
        splitter_(options_, compiled.added) {}

  // As `Tokenizer::Tokenize`.
  size_t Tokenize(std::string_view text, Pieces& out, size_t limit);

  // Appends the pieces of `range`, which begins and ends between words and has
  // no typed token.
  void AppendRange(std::string_view text, Extent range, Pieces& out);

  // The same, but only up to the first space that no added token crosses.
  // Returns where that is.
  size_t AppendStretch(std::string_view text, Extent range, Pieces& out);

  // Appends the ids of a normalized word of ASCII letters and digits, which has
  // `max_short_word` at most and which no added token leaves.
  void AppendAsciiWord(std::string_view word, Buffer<int32_t>& ids);

 private:
  // Takes words from the splitter until `out` has `full_size` pieces.
  void AppendWords(std::string_view text, Pieces& out, size_t full_size);
  void AppendWord(std::string_view text, const Word& word, Pieces& out);

  const CompiledVocab& compiled_;
  const VocabOptions& options_;
  WordSplitter splitter_;
  std::vector<Symbol> symbols_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TOKENIZER_GENERAL_PATH_H_
