#ifndef BERTPREP_CC_CORE_TEXT_ADDED_TOKENS_H_
#define BERTPREP_CC_CORE_TEXT_ADDED_TOKENS_H_

// Finds added tokens, such as "[MASK]", which are matched whole anywhere in a
// text, as Hugging Face's tokenizers do. The `typed` tokens are sought in the
// raw text. The `normalized` ones are then sought in the remaining text, after
// normalization.
//
//   TokenFinder::Cursor cursor;
//   while (const auto found = added.typed.Next(text, cursor)) ...

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cc/core/text/pieces.h"
#include "cc/core/text/token_finder.h"
#include "cc/core/text/word_role.h"
#include "cc/core/vocab/vocab.h"

namespace bertprep {

// Whether `token` is a special token that the options ask to tokenize as
// ordinary text, instead of matching it whole.
bool IsPassedOver(const AddedToken& token, const VocabOptions& options);

// Normalized text in which to search for added tokens, with a map back to the
// original text.
struct NormalizedText {
  std::string bytes;
  // For each of `bytes`, the range of the original text that it came from.
  std::vector<Extent> extents;

  // Appends a normalized character as BERT's normalizer spells it: with
  // `clean_text` any white space becomes ' ', and an ideograph gets a space on
  // each side.
  void Append(char32_t code, Extent extent, const VocabOptions& options);
};

// Returns `token` normalized by WordPiece's rules, as a NormalizedText would
// spell it.
std::string Normalized(std::string_view token, const VocabOptions& options);

// Applies `trim_offsets` to the extent in `text` of an added token that matched
// as `value`: the extent loses a character for each white space at either end
// of `value`. Pass `starts_text` = false if `text` is from the middle of an
// input.
Extent Trimmed(Extent extent, std::string_view value, std::string_view text,
               const VocabOptions& options, bool starts_text = true);

// Returns the extent, after `trim_offsets`, of an added token that was found in
// the raw `text`.
inline Extent ExtentOf(const TokenFinder::Occurrence& token,
                       std::string_view text, const VocabOptions& options) {
  return Trimmed(Extent::Of(token.begin, token.end),
                 text.substr(token.begin, token.end - token.begin), text,
                 options);
}

// A vocabulary's added tokens, ready to be searched for.
class AddedTokens {
 public:
  explicit AddedTokens(const Vocab& vocab);

  // The members up to `LooksBack` let WordPiece's fast path skip the search for
  // `normalized` tokens. A token can begin in a word only if the word contains
  // one of the `heads`, or a character that might otherwise begin or affect a
  // token (`MayConcern`). A head is the letters that a token begins with, if
  // there are two or more.
  struct Head {
    std::u32string letters;
    // The token's id if `letters` are the whole token and it has no matching
    // flags, such as `lstrip`. Otherwise kNoId.
    int32_t id;
  };
  const std::vector<Head>& heads() const { return heads_; }
  // Whether the normalized character `code` might begin a token that has no
  // head (two or more leading letters), or might affect whether a `single_word`
  // token matches.
  bool MayConcern(char32_t code, WordRole role) const;

  // Whether `normalized` tokens might begin in `word`, and whether they might
  // extend past it. `word` must be normalized.
  TokenFinder::Reach ReachIn(std::string_view word) const;

  // Whether no token can span a space that follows `last_byte`, so that the
  // text before the space can be searched without the text after it.
  bool EndsStretch(char last_byte) const {
    return !goes_on_after_[static_cast<uint8_t>(last_byte)];
  }

  // Whether a token's match, or its offsets if `with_origins`, might depend on
  // the text before the word in which the token begins.
  bool LooksBack(bool with_origins) const {
    return looks_back_ || (with_origins && strips_left_);
  }

  size_t MemoryBytes() const {
    return typed.MemoryBytes() + normalized.MemoryBytes();
  }

  // The tokens that are matched in raw text, and those matched after
  // normalization.
  const TokenFinder typed;
  const TokenFinder normalized;

 private:
  void Note(const TokenFinder::Pattern& pattern, const VocabOptions& options);

  std::vector<Head> heads_;
  // The first characters of the tokens that do not begin with two or more
  // letters, sorted.
  std::vector<char32_t> first_codes_;
  // The bytes after which a token might continue across a space.
  std::bitset<256> goes_on_after_;
  bool looks_back_ = false;
  bool strips_left_ = false;
  bool has_single_words_ = false;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TEXT_ADDED_TOKENS_H_
