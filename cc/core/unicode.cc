#include "cc/core/unicode.h"

#include <algorithm>

namespace bertprep::unicode {
namespace {

struct Decomposition {
  char32_t code;
  uint16_t start;
  uint16_t size;
};

using enum Kind;
#include "cc/core/unicode_tables.inc"

// A Hangul syllable is a lead, a vowel and perhaps a tail, numbered in order.
constexpr char32_t kFirstSyllable = 0xAC00;
constexpr char32_t kFirstLead = 0x1100;
constexpr char32_t kFirstVowel = 0x1161;
constexpr char32_t kNoTail = 0x11A7;
constexpr char32_t kLeads = 19;
constexpr char32_t kVowels = 21;
constexpr char32_t kTails = 28;

bool IsSyllable(char32_t code) {
  return code - kFirstSyllable < kLeads * kVowels * kTails;
}

void DecomposeSyllable(char32_t code, std::u32string& out) {
  const char32_t index = code - kFirstSyllable;
  out.push_back(kFirstLead + index / kTails / kVowels);
  out.push_back(kFirstVowel + index / kTails % kVowels);
  if (index % kTails != 0) out.push_back(kNoTail + index % kTails);
}

}  // namespace

const Properties& PropertiesOf(char32_t code) {
  const size_t block = kBlockOf[code >> kBlockBits];
  return kRecords[kRecordOf[block << kBlockBits | code % (1U << kBlockBits)]];
}

void Decompose(char32_t code, std::u32string& out) {
  if (!PropertiesOf(code).Has(kDecomposes)) {
    out.push_back(code);
  } else if (IsSyllable(code)) {
    DecomposeSyllable(code, out);
  } else {
    const Decomposition& entry =
        *std::ranges::lower_bound(kCanonical, code, {}, &Decomposition::code);
    out.append(kCanonicalParts + entry.start, entry.size);
  }
}

}  // namespace bertprep::unicode
