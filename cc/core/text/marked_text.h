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

// The normalized characters of a text, in which each normalized added token is
// one character: kFirstToken plus its id. It works on a stretch at a time, and
// a stretch ends before a space that no token can cross.
class MarkedText {
 public:
  static constexpr char32_t kFirstToken = unicode::kCodeCount;

  MarkedText(const VocabOptions& options, const AddedTokens& added)
      : options_(options), added_(added), normalizer_(options) {}

  // With `one_stretch`, it ends after its first stretch.
  void Start(std::string_view text, Extent range, bool one_stretch);

  // The next characters, valid until the next call. None after the last.
  std::span<const Char> Next();

  // How far it has read.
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
  std::optional<TokenFinder::Occurrence> token_;  // The next from `pos_` on.
  Char char_ = {};
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TEXT_MARKED_TEXT_H_
