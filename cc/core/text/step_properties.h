#ifndef BERTPREP_CC_CORE_TEXT_STEP_PROPERTIES_H_
#define BERTPREP_CC_CORE_TEXT_STEP_PROPERTIES_H_

// What the steps need to know of a character beyond unicode.h, as Hugging
// Face's tokenizers see it.

#include <cstdint>
#include <string>

namespace bertprep::unicode {

// A character's part in the rules for graphemes, of Unicode's annex 29.
enum class GraphemeKind : uint8_t {
  kOther,
  kControl,
  kPrefix,
  kPictograph,
  kConsonant,  // Of an Indic conjunct.
  // The parts of Hangul syllables, and syllables without and with a tail.
  kLead,
  kVowel,
  kTail,
  kOpenSyllable,
  kClosedSyllable,
  // These join whatever precedes them, except a control.
  kSpacingMark,
  kMark,          // An emoji sequence goes on across it.
  kConjunctMark,  // So does a conjunct.
  kLinker,        // And it joins two consonants.
};

struct StepProperties {
  GraphemeKind grapheme_kind;
  bool folds;          // NFKD changes it in another way than NFD.
  bool composes_back;  // NFC may join it to an earlier character.

  bool JoinsGrapheme() const {
    return grapheme_kind >= GraphemeKind::kSpacingMark;
  }
};

// `code` must be below kCodeCount.
const StepProperties& StepPropertiesOf(char32_t code);

// As Decompose, but it leaves the characters that Hugging Face does not know.
void DecomposeAsHuggingFace(char32_t code, bool fold, std::u32string& out);

// Finds where graphemes begin. It never joins two regional indicators, since
// no character map can tell: a flag is too long to be mapped as one.
class GraphemeBreaker {
 public:
  // Takes the next character of a text, and says whether it begins a grapheme.
  bool Begins(char32_t code);

 private:
  bool Joins(char32_t code, GraphemeKind kind) const;

  char32_t last_code_ = 0;
  GraphemeKind last_kind_ = GraphemeKind::kControl;
  GraphemeKind base_ = GraphemeKind::kOther;  // What the last marks follow.
  bool has_linker_ = false;                   // Among those marks.
};

}  // namespace bertprep::unicode

#endif  // BERTPREP_CC_CORE_TEXT_STEP_PROPERTIES_H_
