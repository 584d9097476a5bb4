#ifndef BERTPREP_CC_CORE_UNICODE_H_
#define BERTPREP_CC_CORE_UNICODE_H_

// What BERT needs to know of a character, as of Unicode 14.

#include <cstdint>
#include <string>

namespace bertprep::unicode {

inline constexpr char32_t kCodeCount = 0x110000;

enum class Kind : uint8_t {
  kLetter,       // Part of a word: whatever is none of the others.
  kSpace,        // Separates words.
  kPunctuation,  // A word on its own.
  kIdeograph,    // A word on its own, unless `split_cjk` is off.
  kDeleted,      // Vanishes, and its neighbours join.
};

enum Flag : uint8_t {
  kAccent = 1 << 0,         // Category Mn.
  kCased = 1 << 1,          // Has case, and is not case-ignorable.
  kCaseIgnorable = 1 << 2,  // Skipped when sigma looks for its neighbours.
  kDecomposes = 1 << 3,     // NFD changes it.
  kAttaches = 1 << 4,       // Normalized together with what precedes it.
};

struct Properties {
  Kind kind;
  uint8_t flags;
  uint8_t combining_class;
  int32_t to_lower;  // Added to the code point, gives the small letter.

  bool Has(Flag flag) const { return (flags & flag) != 0; }
};

// `code` must be below kCodeCount.
const Properties& PropertiesOf(char32_t code);

// Appends the full canonical decomposition of `code`, or `code` if it has none.
void Decompose(char32_t code, std::u32string& out);

}  // namespace bertprep::unicode

#endif  // BERTPREP_CC_CORE_UNICODE_H_
