#ifndef BERTPREP_CC_CORE_TEXT_MARKED_TEXT_H_
#define BERTPREP_CC_CORE_TEXT_MARKED_TEXT_H_

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

#include "cc/core/text/added_tokens.h"
#include "cc/core/text/normalizer.h"
#include "cc/core/text/pieces.h"
#include "cc/core/text/unicode.h"
#include "cc/core/vocab/vocab.h"

namespace bertprep {

// Streams the normalized characters of a text for WordPiece. Each normalized
// added token is replaced by one pseudo-character, whose code is kFirstToken
// plus its id. The text is searched one section (stretch) at a time, and each
// section ends before a space that no token can span.
class MarkedText {
 public:
  static constexpr char32_t kFirstToken = unicode::kCodeCount;

  MarkedText(const VocabOptions& options, const AddedTokens& added)
      : options_(options), added_(added), normalizer_(options) {}

  // Starts on `range` of `text`. With `one_stretch`, the stream ends at the
  // first space that no added token can span.
  void Start(std::string_view text, Extent range, bool one_stretch);

  // Returns the next characters, which are valid until the next call. The span
  // is empty at the end of the range.
  std::span<const Char> Next();

  // The offset up to which the text has been read.
  size_t position() const { return unread_.begin; }

 private:
  void ReadStretch();

  const VocabOptions& options_;
  const AddedTokens& added_;
  Normalizer normalizer_;
  std::string_view text_;
  Extent unread_ = {};
  bool one_stretch_ = false;

  NormalizedText stretch_;
  size_t pos_ = 0;
  TokenFinder::Cursor cursor_;
  // The next added token in `stretch_` that has not been emitted yet.
  std::optional<TokenFinder::Occurrence> token_;
  Char char_ = {};
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TEXT_MARKED_TEXT_H_
