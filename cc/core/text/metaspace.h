#ifndef BERTPREP_CC_CORE_TEXT_METASPACE_H_
#define BERTPREP_CC_CORE_TEXT_METASPACE_H_

#include <cstdint>
#include <string_view>

#include "cc/core/text/normalizer.h"
#include "cc/core/text/unicode.h"

namespace bertprep {

// The settings of Hugging Face's Metaspace pre-tokenizer, which replaces spaces
// with "▁" and starts a word at each, and of an optional WhitespaceSplit before
// it.
struct Metaspace {
  static constexpr char32_t kMark = U'▁';

  // Hugging Face's `prepend_scheme`: which sections of text get a "▁" in front
  // if they lack one. Added tokens separate sections, and so does white space
  // if it is dropped.
  enum class Prefix : uint8_t { kAlways, kFirst, kNever };

  bool drops_white_space = false;  // Whether WhitespaceSplit runs first.
  Prefix prefix = Prefix::kAlways;
  bool splits = true;  // Whether every "▁" begins a new word.

  // Parses the three digits of a serialized vocabulary, one for each field
  // above, and refuses anything else.
  static Metaspace Parse(std::string_view serialized);
};

// Applies the Metaspace pre-tokenizer to a stream of normalized characters.
class MetaspaceSplitter {
 public:
  explicit MetaspaceSplitter(const Metaspace& rules) : rules_(rules) {}

  // Begins a section of text, which gets a "▁" in front if `prepend_scheme`
  // says so. Call this before a text's first character, and after each added
  // token.
  void StartStretch(bool starts_text) {
    is_at_start_ = true;
    starts_text_ = starts_text;
  }

  // Calls `put(Char, bool starts_word)` for each character that `c` becomes.
  template <typename Put>
  void Take(Char c, const Put& put) {
    if (rules_.drops_white_space && unicode::IsWhiteSpace(c.code)) {
      StartStretch(false);
      return;
    }
    if (c.code == ' ') c.code = Metaspace::kMark;
    const bool is_mark = c.code == Metaspace::kMark;
    const bool adds_mark = is_at_start_ && !is_mark && WantsPrefix();
    if (adds_mark) put(Char{Metaspace::kMark, c.extent}, true);
    put(c, (is_at_start_ && !adds_mark) || (is_mark && rules_.splits));
    is_at_start_ = false;
  }

 private:
  bool WantsPrefix() const {
    return rules_.prefix == Metaspace::Prefix::kAlways ||
           (rules_.prefix == Metaspace::Prefix::kFirst && starts_text_);
  }

  const Metaspace rules_;
  bool is_at_start_ = true;
  bool starts_text_ = true;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TEXT_METASPACE_H_
