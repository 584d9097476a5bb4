#ifndef BERTPREP_CC_CORE_TEXT_ADDED_TOKENS_H_
#define BERTPREP_CC_CORE_TEXT_ADDED_TOKENS_H_

// Finds the tokens that are matched whole, wherever they stand in a text, as
// Hugging Face's tokenizers do. Some are sought in the text as it was typed,
// and the others in what those leave, once it is normalized.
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

// Whether it is a special token that is split like any other text.
bool IsPassedOver(const AddedToken& token, const VocabOptions& options);

// A stretch of normalized text, in which tokens are sought.
struct NormalizedText {
  std::string bytes;
  std::vector<Extent> extents;  // For each byte.

  // Makes all spaces alike, and puts one on each side of an ideograph.
  void Append(char32_t code, Extent extent, const VocabOptions& options);
};

// `token`, as it would stand in a NormalizedText.
std::string Normalized(std::string_view token, const VocabOptions& options);

// The extent of a token that is spelled `value` in `text`. With `trim_offsets`,
// it loses a character for each space at either end of `value`.
// `starts_text` is false if `text` is only a run from the midst of one.
Extent Trimmed(Extent extent, std::string_view value, std::string_view text,
               const VocabOptions& options, bool starts_text = true);

// The same for a token that was found in `text` itself.
inline Extent ExtentOf(const TokenFinder::Occurrence& token,
                       std::string_view text, const VocabOptions& options) {
  return Trimmed(Extent::Of(token.begin, token.end),
                 text.substr(token.begin, token.end - token.begin), text,
                 options);
}

class AddedTokens {
 public:
  explicit AddedTokens(const Vocab& vocab);

  // The rest serves WordPiece. A word may need the `normalized` tokens only if
  // it holds one of the `heads`, or a normalized character that they may
  // concern. A head is the letters that a token begins with, if they are two or
  // more.
  struct Head {
    std::u32string letters;
    int32_t id;  // If they are a whole token with no flag. Otherwise kNoId.
  };
  const std::vector<Head>& heads() const { return heads_; }
  bool MayConcern(char32_t code, WordRole role) const;

  // How far those may reach from a normalized run.
  TokenFinder::Reach ReachIn(std::string_view word) const;

  // Whether the text before a space can be searched without what follows.
  bool EndsStretch(char last_byte) const {
    return !goes_on_after_[static_cast<uint8_t>(last_byte)];
  }

  // Whether a token depends on what stands before the word that it begins in.
  bool LooksBack(bool with_origins) const {
    return looks_back_ || (with_origins && strips_left_);
  }

  size_t MemoryBytes() const {
    return typed.MemoryBytes() + normalized.MemoryBytes();
  }

  const TokenFinder typed;
  const TokenFinder normalized;

 private:
  void Note(const TokenFinder::Pattern& pattern, const VocabOptions& options);

  std::vector<Head> heads_;
  std::vector<char32_t> first_codes_;  // Of the other tokens, sorted.
  std::bitset<256> goes_on_after_;
  bool looks_back_ = false;
  bool strips_left_ = false;
  bool has_single_words_ = false;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TEXT_ADDED_TOKENS_H_
