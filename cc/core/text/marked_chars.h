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

// The characters of a text after the steps of BPE or Unigram, in which each
// normalized added token is one character: MarkedText::kFirstToken plus its id.
// It holds back only what a token may still begin in or take in.
class MarkedChars {
 public:
  MarkedChars(const Steps& steps, const AddedTokens& added,
              const VocabOptions& options)
      : added_(added), options_(options), normalizer_(steps) {}

  void Start(std::string_view text, Extent range, Edges edges = {});

  // The next characters, valid until the next call. None after the last.
  std::span<const Char> Next();

  // Goes back to the start of the range.
  void Rewind() { Start(text_, range_, edges_); }

  // How far it has read.
  size_t position() const {
    return std::max(normalizer_.position(), read_ahead_);
  }
  // Counts what a copy of it has read, if the pieces depend on that.
  void NoteReadAhead(size_t position) {
    read_ahead_ = std::max(read_ahead_, position);
  }
  std::string_view text() const { return text_; }
  Edges edges() const { return edges_; }
  bool starts_text() const { return edges_.starts && range_.begin == 0; }

  // Asks byte-level BPE for a space before the segment, and after each token.
  bool adds_prefix = false;

 private:
  void Read();
  size_t Horizon() const;
  void GiveCharsUpTo(size_t end);
  void DropWhatWasGiven();

  const AddedTokens& added_;
  const VocabOptions& options_;
  StepNormalizer normalizer_;
  std::string_view text_;
  Extent range_ = {};
  Edges edges_;
  bool has_read_all_ = false;
  size_t read_ahead_ = 0;

  NormalizedText held_;
  size_t given_ = 0;  // Of its bytes.
  TokenFinder::Cursor cursor_;
  std::vector<Char> chars_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TEXT_MARKED_CHARS_H_
