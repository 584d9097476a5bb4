#ifndef BERTPREP_CC_CORE_TEXT_UNICODE_H_
#define BERTPREP_CC_CORE_TEXT_UNICODE_H_

// What BERT needs to know of a character, as of Unicode 14 or as Hugging Face's
// tokenizers see it.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace bertprep::unicode {

inline constexpr char32_t kCodeCount = 0x110000;

// Fast paths have tables of the Basic Multilingual Plane. This surrogate stands
// there for any other character, and for bytes that are not UTF-8.
inline constexpr char32_t kTableSize = 0x10000;
inline constexpr char32_t kOutsideTable = 0xD800;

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
  kFolds = 1 << 4,          // NFKD changes it in another way than NFD.
  kAttaches = 1 << 5,       // Normalized together with what precedes it.
  // Only Hugging Face's properties have these two.
  kMark = 1 << 6,    // Any category of mark.
  kInWord = 1 << 7,  // What \w matches.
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
const Properties& HuggingFacePropertiesOf(char32_t code);

// These two tell the edges of an added token.
inline bool IsInWord(char32_t code) {
  return HuggingFacePropertiesOf(code).Has(kInWord);
}
inline bool IsWhiteSpace(char32_t code) {
  return PropertiesOf(code).kind == Kind::kSpace || code == '\v' ||
         code == '\f' || code == U'\x85';
}

// Moves `pos` over white space: back, but not past `floor`, or forward.
size_t BeforeWhiteSpace(std::string_view text, size_t pos, size_t floor);
size_t AfterWhiteSpace(std::string_view text, size_t pos);

// Appends the full decomposition of `code`, or `code` if it has none: NFKD's if
// `fold`, otherwise NFD's.
void Decompose(char32_t code, bool fold, std::u32string& out);

// The character that NFC makes of these two, if any.
std::optional<char32_t> Compose(char32_t first, char32_t second);

}  // namespace bertprep::unicode

#endif  // BERTPREP_CC_CORE_TEXT_UNICODE_H_
