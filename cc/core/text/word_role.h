#ifndef BERTPREP_CC_CORE_TEXT_WORD_ROLE_H_
#define BERTPREP_CC_CORE_TEXT_WORD_ROLE_H_

#include <cstdint>

#include "cc/core/text/normalizer.h"
#include "cc/core/text/unicode.h"
#include "cc/core/vocab/vocab.h"

namespace bertprep {

// A normalized character's role in splitting text into words: it is part of a
// word, separates words, or is a word by itself.
enum class WordRole : uint8_t { kLetter, kSpace, kAlone };

inline WordRole RoleOf(char32_t code, const VocabOptions& options) {
  if (!options.split_words) return WordRole::kLetter;
  switch (PropertiesOf(code, options).kind) {
    // Control characters get here only if `clean_text` is off.
    case unicode::Kind::kDeleted:
      return unicode::IsWhiteSpace(code) ? WordRole::kSpace : WordRole::kLetter;
    case unicode::Kind::kSpace:
      return WordRole::kSpace;
    case unicode::Kind::kPunctuation:
      return WordRole::kAlone;
    case unicode::Kind::kIdeograph:
      return options.split_cjk ? WordRole::kAlone : WordRole::kLetter;
    default:
      return WordRole::kLetter;
  }
}

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TEXT_WORD_ROLE_H_
