#ifndef BERTPREP_CC_CORE_TEXT_CHARACTER_CLASS_H_
#define BERTPREP_CC_CORE_TEXT_CHARACTER_CLASS_H_

#include <cstdint>

namespace bertprep::unicode {

// What GPT-2's pattern tells apart: \p{L}, \p{N}, \s and all the rest.
enum class CharacterClass : uint8_t { kOther, kLetter, kNumber, kSpace };

// `code` must be below kCodeCount.
CharacterClass ClassOf(char32_t code);

}  // namespace bertprep::unicode

#endif  // BERTPREP_CC_CORE_TEXT_CHARACTER_CLASS_H_
