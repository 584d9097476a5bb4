#ifndef BERTPREP_CC_CORE_TEXT_STEP_PROPERTIES_H_
#define BERTPREP_CC_CORE_TEXT_STEP_PROPERTIES_H_

// The Unicode properties that the normalizers of BPE and Unigram need beyond
// those of unicode.h, with the values that Hugging Face's tokenizers use.

#include <cstdint>
#include <string>

namespace bertprep::unicode {

// A character's role in the grapheme cluster rules of Unicode's annex 29.
enum class GraphemeKind : uint8_t {
  kOther,
  kControl,
  kPrefix,
  kPictograph,
  kConsonant,  // A consonant that can form an Indic conjunct.
  // Hangul: the jamo L, V and T, and the syllables LV and LVT.
  kLead,
  kVowel,
  kTail,
  kOpenSyllable,
  kClosedSyllable,
  // The kinds from here on join the grapheme before them, unless that is a
  // control character.
  kSpacingMark,
  kMark,  // A combining mark that an emoji sequence continues across.
  // A combining mark that both an emoji sequence and an Indic conjunct continue
  // across.
  kConjunctMark,
  // A conjunct mark, such as a virama, that also joins two consonants.
  kLinker,
};

struct StepProperties {
  GraphemeKind grapheme_kind;
  // Whether NFKD decomposes the character differently from NFD.
  bool folds;
  // Whether NFC might compose the character with an earlier one.
  bool composes_back;

  bool JoinsGrapheme() const {
    return grapheme_kind >= GraphemeKind::kSpacingMark;
  }
};

// Returns the properties of `code`, which must be below kCodeCount.
const StepProperties& StepPropertiesOf(char32_t code);

// Appends the decomposition of `code` as `Decompose` does, but leaves unchanged
// the characters that are newer than Hugging Face's Unicode tables.
void DecomposeAsHuggingFace(char32_t code, bool fold, std::u32string& out);

// Finds the boundaries of grapheme clusters. Unlike annex 29, it never joins
// two regional indicators into a flag. That cannot affect a CharacterMap, since
// a flag is too long to be looked up as a whole.
class GraphemeBreaker {
 public:
  // Consumes the next character of a text, and returns whether it begins a new
  // grapheme.
  bool Begins(char32_t code);

 private:
  bool Joins(char32_t code, GraphemeKind kind) const;

  char32_t last_code_ = 0;
  GraphemeKind last_kind_ = GraphemeKind::kControl;
  // The kind of the character that the latest combining marks are attached to.
  GraphemeKind base_ = GraphemeKind::kOther;
  // Whether a mark that joins consonants, such as a virama, has followed the
  // last base character.
  bool has_linker_ = false;
};

}  // namespace bertprep::unicode

#endif  // BERTPREP_CC_CORE_TEXT_STEP_PROPERTIES_H_
