#ifndef BERTPREP_CC_CORE_TEXT_UNICODE_H_
#define BERTPREP_CC_CORE_TEXT_UNICODE_H_

// The Unicode properties that BERT's tokenizer needs, in two versions: those of
// Unicode 14, and those that Hugging Face's tokenizers use.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace bertprep::unicode {

inline constexpr char32_t kCodeCount = 0x110000;

// The fast paths' tables cover the Basic Multilingual Plane. Any other
// character, and any invalid byte, is looked up as the surrogate kOutsideTable.
inline constexpr char32_t kTableSize = 0x10000;
inline constexpr char32_t kOutsideTable = 0xD800;

inline bool IsSurrogate(char32_t code) {
  return code >= 0xD800 && code <= 0xDFFF;
}

// How BERT treats a character when it splits text into words.
enum class Kind : uint8_t {
  kLetter,       // Part of a word. Any character of no other kind.
  kSpace,        // Separates words.
  kPunctuation,  // Is a word by itself.
  kIdeograph,    // Is a word by itself, unless `split_cjk` is off.
  kDeleted,      // Is removed, so that its neighbours become adjacent.
};

enum Flag : uint8_t {
  kAccent = 1 << 0,  // Is a nonspacing mark (category Mn).
  kCased = 1 << 1,   // Has case, and is not case-ignorable.
  // Is skipped when the final-sigma rule looks for a cased neighbour.
  kCaseIgnorable = 1 << 2,
  kDecomposes = 1 << 3,  // Has a canonical (NFD) decomposition.
  kFolds = 1 << 4,       // Is decomposed differently by NFKD than by NFD.
  // Must be normalized together with the preceding character.
  kAttaches = 1 << 5,
  // The last two flags are set only in Hugging Face's properties.
  kMark = 1 << 6,    // Is a combining mark of any category (Mn, Mc or Me).
  kInWord = 1 << 7,  // Is matched by the regular expression \w.
};

struct Properties {
  Kind kind;
  uint8_t flags;
  uint8_t combining_class;
  int32_t to_lower;  // What to add to the code point to get its lower case.

  bool Has(Flag flag) const { return (flags & flag) != 0; }
};

// Returns the properties of `code` in Unicode 14. `code` must be below
// kCodeCount.
const Properties& PropertiesOf(char32_t code);
// Returns the properties that Hugging Face's tokenizers give to `code`.
const Properties& HuggingFacePropertiesOf(char32_t code);

// Whether `code` matches \w. A `single_word` added token must not touch such a
// character.
inline bool IsInWord(char32_t code) {
  return HuggingFacePropertiesOf(code).Has(kInWord);
}
// Whether `code` has Unicode's White_Space property, which is what an added
// token strips.
inline bool IsWhiteSpace(char32_t code) {
  return PropertiesOf(code).kind == Kind::kSpace || code == '\v' ||
         code == '\f' || code == U'\x85';
}

// Returns the start of the white space that ends at `pos`, but at least
// `floor`.
size_t BeforeWhiteSpace(std::string_view text, size_t pos, size_t floor);
// Returns the end of the white space that starts at `pos`.
size_t AfterWhiteSpace(std::string_view text, size_t pos);

// Appends the full decomposition of `code`, or `code` itself if it has none. It
// is NFKD's if `fold`, and otherwise NFD's.
void Decompose(char32_t code, bool fold, std::u32string& out);

// Returns the character that NFC composes of `first` and `second`, if any.
std::optional<char32_t> Compose(char32_t first, char32_t second);

}  // namespace bertprep::unicode

#endif  // BERTPREP_CC_CORE_TEXT_UNICODE_H_
