#ifndef BERTPREP_CC_CORE_TEXT_MARKED_CHARS_H_
#define BERTPREP_CC_CORE_TEXT_MARKED_CHARS_H_

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cc/core/text/added_tokens.h"
#include "cc/core/text/marked_text.h"
#include "cc/core/text/pieces.h"
#include "cc/core/text/step_normalizer.h"
#include "cc/core/vocab/vocab.h"

namespace bertprep {

// Streams the normalized characters of a text for BPE or Unigram. Each
// normalized added token is replaced by one pseudo-character, whose code is
// MarkedText::kFirstToken plus its id. Text is buffered only while a token
// might still begin in it, or strip it as white space.
class MarkedChars {
 public:
  MarkedChars(const Steps& steps, const AddedTokens& added,
              const VocabOptions& options)
      : added_(added), options_(options), normalizer_(steps) {}

  void Start(std::string_view text, Extent range, Edges edges = {});

  // Returns the next characters, which are valid until the next call. The span
  // is empty at the end of the range.
  std::span<const Char> Next();

  // Restarts the stream at the beginning of the range.
  void Rewind() { Start(text_, range_, edges_); }

  // The offset up to which the text has been read, including any lookahead.
  size_t position() const {
    return std::max(normalizer_.position(), read_ahead_);
  }
  // Records that a copy of this stream has read up to `position`, and that the
  // pieces depend on that text.
  void NoteReadAhead(size_t position) {
    read_ahead_ = std::max(read_ahead_, position);
  }
  std::string_view text() const { return text_; }
  Edges edges() const { return edges_; }
  bool starts_text() const { return edges_.starts && range_.begin == 0; }

  // Asks byte-level BPE to insert a space at the start of a text and after each
  // added token (`add_prefix_space`).
  bool adds_prefix = false;

 private:
  void Read();
  size_t Horizon() const;
  void EmitCharsUpTo(size_t end);
  void DropEmitted();

  const AddedTokens& added_;
  const VocabOptions& options_;
  StepNormalizer normalizer_;
  std::string_view text_;
  Extent range_ = {};
  Edges edges_;
  bool has_read_all_ = false;
  size_t read_ahead_ = 0;

  // Normalized text that is buffered for the search for added tokens.
  NormalizedText held_;
  size_t emitted_ = 0;  // How many bytes of `held_` have been emitted.
  TokenFinder::Cursor cursor_;
  std::vector<Char> chars_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TEXT_MARKED_CHARS_H_
