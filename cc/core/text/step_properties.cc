#include "cc/core/text/step_properties.h"

#include <cstddef>

#include "cc/core/text/unicode.h"

namespace bertprep::unicode {
namespace {

namespace step_tables {
using Properties = StepProperties;
using enum GraphemeKind;
#include "cc/core/text/step_tables.inc"
}  // namespace step_tables

constexpr char32_t kZeroWidthJoiner = 0x200D;

}  // namespace

const StepProperties& StepPropertiesOf(char32_t code) {
  constexpr int kBits = step_tables::kPageBits;
  const size_t page = step_tables::kPageOf[code >> kBits];
  return step_tables::kRecords[step_tables::kRecordOf[page << kBits |
                                                      code % (1U << kBits)]];
}

void DecomposeAsHuggingFace(char32_t code, bool fold, std::u32string& out) {
  if (fold && StepPropertiesOf(code).folds) {
    Decompose(code, true, out);
  } else if (HuggingFacePropertiesOf(code).Has(kDecomposes)) {
    Decompose(code, false, out);
  } else {
    out.push_back(code);
  }
}

bool GraphemeBreaker::Begins(char32_t code) {
  using enum GraphemeKind;
  const GraphemeKind kind = StepPropertiesOf(code).grapheme_kind;
  const bool joins = Joins(code, kind);
  if (kind < kMark || (kind == kMark && base_ == kConsonant)) {
    base_ = kind;
    has_linker_ = false;
  }
  has_linker_ |= kind == kLinker;
  last_code_ = code;
  last_kind_ = kind;
  return !joins;
}

bool GraphemeBreaker::Joins(char32_t code, GraphemeKind kind) const {
  using enum GraphemeKind;
  if (last_kind_ == kControl || kind == kControl) {
    return last_code_ == '\r' && code == '\n';
  }
  if (kind >= kSpacingMark || last_kind_ == kPrefix) return true;
  const bool is_open = last_kind_ == kVowel || last_kind_ == kOpenSyllable;
  switch (kind) {
    case kPictograph:
      return base_ == kPictograph && last_code_ == kZeroWidthJoiner;
    case kConsonant:
      return base_ == kConsonant && has_linker_;
    case kLead:
    case kOpenSyllable:
    case kClosedSyllable:
      return last_kind_ == kLead;
    case kVowel:
      return is_open || last_kind_ == kLead;
    case kTail:
      return is_open || last_kind_ == kTail || last_kind_ == kClosedSyllable;
    default:
      return false;
  }
}

}  // namespace bertprep::unicode
