#ifndef BERTPREP_CC_CORE_BPE_PATTERN_H_
#define BERTPREP_CC_CORE_BPE_PATTERN_H_

// GPT-2's word-splitting regular expression, restated as a test of the few
// characters around each position. bpe_reference.cc has the expression itself.

#include <utility>

#include "cc/core/text/character_class.h"
#include "cc/core/text/normalizer.h"

namespace bertprep {

// Given the two characters after an apostrophe, returns how many of them form a
// contraction ('s, 't, 'm, 'd, 'll, 're or 've), or 0.
constexpr int ContractionSize(char32_t first, char32_t second) {
  if (first == 's' || first == 't' || first == 'm' || first == 'd') return 1;
  const bool is_long = first == 'l'
                           ? second == 'l'
                           : (first == 'r' || first == 'v') && second == 'e';
  return is_long ? 2 : 0;
}

// Splits a stream of characters into words as GPT-2's regular expression does.
// It needs one character of lookahead, so its output lags by one.
class PatternSplitter {
 public:
  // Consumes `next`, and calls `put(Char, bool starts_word)` for the character
  // before it.
  template <typename Put>
  void Take(Char next, const Put& put) {
    const unicode::CharacterClass next_class = unicode::ClassOf(next.code);
    if (std::exchange(is_holding_, true))
      put(held_, StartsWord(next.code, next_class));
    last_code_ = held_.code;
    last_class_ = held_class_;
    held_ = next;
    held_class_ = next_class;
  }

  // Emits the buffered character, and resets the splitter for a new text.
  template <typename Put>
  void Finish(const Put& put) {
    if (is_holding_)
      put(held_, StartsWord(' ', unicode::CharacterClass::kSpace));
    *this = {};
  }

 private:
  bool StartsWord(char32_t next, unicode::CharacterClass next_class) {
    using enum unicode::CharacterClass;
    if (follows_apostrophe_) letters_left_ = ContractionSize(held_.code, next);
    const bool ends_contraction = letters_left_ == 0 && is_in_contraction_;
    is_in_contraction_ = letters_left_ > 0;
    bool starts = std::exchange(is_first_, false) || ends_contraction;
    if (is_in_contraction_) {
      --letters_left_;
    } else if (held_class_ == kSpace) {
      starts |= last_class_ != kSpace || next_class != kSpace;
    } else {
      starts |= last_class_ != held_class_ && last_code_ != ' ';
    }
    follows_apostrophe_ = starts && held_.code == '\'';
    return starts;
  }

  bool is_holding_ = false;
  bool is_first_ = true;
  char32_t last_code_ = 0;
  unicode::CharacterClass last_class_ = {};
  Char held_ = {};
  unicode::CharacterClass held_class_ = {};
  // Whether the previous character was an apostrophe that started a word.
  bool follows_apostrophe_ = false;
  bool is_in_contraction_ = false;
  int letters_left_ = 0;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_BPE_PATTERN_H_
