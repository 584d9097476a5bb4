#include "cc/core/text/unicode.h"

#include <algorithm>
#include <span>
#include <string_view>
#include <utility>

#include "cc/core/base/utf8.h"

namespace bertprep::unicode {
namespace {

struct Decomposition {
  char32_t code;
  uint16_t start;
  uint16_t size;
};

struct Composition {
  char32_t first;
  char32_t second;
  char32_t joined;
};

using enum Kind;
#include "cc/core/text/unicode_tables.inc"

namespace huggingface {
#include "cc/core/text/huggingface_tables.inc"
}  // namespace huggingface

// Hangul syllables decompose by arithmetic: they are numbered in order of
// leading consonant, vowel and optional trailing consonant.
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

std::u32string_view PartsOf(char32_t code, std::span<const Decomposition> table,
                            const char32_t* parts) {
  const Decomposition& entry =
      *std::ranges::lower_bound(table, code, {}, &Decomposition::code);
  return {parts + entry.start, entry.size};
}

}  // namespace

const Properties& PropertiesOf(char32_t code) {
  const size_t page = kPageOf[code >> kPageBits];
  return kRecords[kRecordOf[page << kPageBits | code % (1U << kPageBits)]];
}

const Properties& HuggingFacePropertiesOf(char32_t code) {
  static_assert(huggingface::kPageBits == kPageBits);
  const size_t page = huggingface::kPageOf[code >> kPageBits];
  return huggingface::kRecords
      [huggingface::kRecordOf[page << kPageBits | code % (1U << kPageBits)]];
}

void Decompose(char32_t code, bool fold, std::u32string& out) {
  const Properties& properties = PropertiesOf(code);
  if (fold && properties.Has(kFolds)) {
    out += PartsOf(code, kCompatible, kCompatibleParts);
  } else if (!properties.Has(kDecomposes)) {
    out.push_back(code);
  } else if (IsSyllable(code)) {
    DecomposeSyllable(code, out);
  } else {
    out += PartsOf(code, kCanonical, kCanonicalParts);
  }
}

std::optional<char32_t> Compose(char32_t first, char32_t second) {
  const char32_t lead = first - kFirstLead;
  const char32_t vowel = second - kFirstVowel;
  if (lead < kLeads && vowel < kVowels) {
    return kFirstSyllable + (lead * kVowels + vowel) * kTails;
  }
  const char32_t tail = second - kNoTail;
  if (IsSyllable(first) && (first - kFirstSyllable) % kTails == 0 && tail > 0 &&
      tail < kTails) {
    return first + tail;
  }
  const auto found = std::ranges::equal_range(
      kCompositions, std::pair(first, second), {},
      [](const Composition& c) { return std::pair(c.first, c.second); });
  if (found.empty()) return std::nullopt;
  return found.front().joined;
}

size_t BeforeWhiteSpace(std::string_view text, size_t pos, size_t floor) {
  while (pos > floor) {
    const auto [code, size] = utf8::DecodeBefore(text, pos);
    if (!IsWhiteSpace(code)) break;
    pos -= size;
  }
  return std::max(pos, floor);
}

size_t AfterWhiteSpace(std::string_view text, size_t pos) {
  while (pos < text.size()) {
    const auto [code, size] = utf8::Decode(text, pos);
    if (!IsWhiteSpace(code)) break;
    pos += size;
  }
  return pos;
}

}  // namespace bertprep::unicode
