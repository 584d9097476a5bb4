#ifndef BERTPREP_CC_CORE_TEXT_CHARACTER_CLASS_H_
#define BERTPREP_CC_CORE_TEXT_CHARACTER_CLASS_H_

#include <cstdint>

namespace bertprep::unicode {

// The classes that GPT-2's regular expression distinguishes: \p{L}, \p{N}, \s
// and everything else.
enum class CharacterClass : uint8_t { kOther, kLetter, kNumber, kSpace };

// Returns the class of `code`, which must be below kCodeCount.
CharacterClass ClassOf(char32_t code);

}  // namespace bertprep::unicode

#endif  // BERTPREP_CC_CORE_TEXT_CHARACTER_CLASS_H_
