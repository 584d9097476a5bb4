#ifndef BERTPREP_CC_CORE_WORDPIECE_GENERAL_PATH_H_
#define BERTPREP_CC_CORE_WORDPIECE_GENERAL_PATH_H_

#include <cstddef>
#include <string_view>
#include <vector>

#include "cc/core/text/pieces.h"
#include "cc/core/text/word_splitter.h"
#include "cc/core/wordpiece/wordpiece.h"

namespace bertprep {

// WordPiece's slow path, which tokenizes word by word with the reference's
// WordSplitter and the trie. It takes what the SIMD passes cannot: words that
// depend on their context, and options that the tables cannot express.
class GeneralPath final : public SlowPath {
 public:
  GeneralPath(const WordPiece& model, const Window& window)
      : model_(model),
        options_(model.vocab().options()),
        window_(window),
        splitter_(options_, model.added()) {}

  size_t AppendRange(std::string_view text, Extent range, Edges edges,
                     Pieces& out, size_t full_size) override;
  void AppendHardRun(const Window::Excerpt& excerpt, Window::Cursor& cursor,
                     Pieces& out) override;

  // Appends the pieces of one short run (roughly a word), spelled as the scan
  // left it. Returns false, and appends nothing, if the pieces might depend on
  // the surrounding text.
  bool AppendAlone(std::string_view run, Pieces& out);

 private:
  void AppendAsciiWord(std::string_view word, Pieces& out);
  uint32_t AppendStretches(const Window::Excerpt& excerpt, uint32_t pos,
                           uint32_t end, Pieces& out);
  // Tokenizes the words of `splitter_` until they end or `out` has `full_size`
  // pieces.
  void AppendWords(std::string_view text, Pieces& out, size_t full_size);
  void AppendWord(std::string_view text, const Word& word, Pieces& out);

  const WordPiece& model_;
  const VocabOptions& options_;
  const Window& window_;
  WordSplitter splitter_;
  std::vector<Symbol> symbols_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_WORDPIECE_GENERAL_PATH_H_
