#include "cc/core/reading/sentences.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "cc/core/base/bytes.h"
#include "cc/core/base/utf8.h"
#include "cc/core/text/unicode.h"

namespace bertprep {
namespace {

// Whether `code` ends a sentence only when a space follows it, unlike the "."
// in "3.14" or "a.com".
bool IsWeakStop(char32_t code) {
  return code == '.' || code == '!' || code == '?' || code == U'…';
}

// The full stops of Armenian, Arabic, Indic scripts, Myanmar, Ethiopic, Khmer
// and CJK.
bool IsStrongStop(char32_t code) {
  constexpr std::u32string_view kStops = U"։؟۔।॥။።፧។。！？｡";
  return code >= kStops.front() && std::ranges::binary_search(kStops, code);
}

bool IsCloser(char32_t code) {
  constexpr std::u32string_view kClosers = U"\"')]»’”〉》」』】）";
  return std::ranges::binary_search(kClosers, code);
}

bool IsSpace(char32_t code) {
  return unicode::PropertiesOf(code).kind == unicode::Kind::kSpace;
}

bool IsCased(char32_t code) {
  return unicode::PropertiesOf(code).Has(unicode::kCased);
}

bool IsCapital(char32_t code) {
  return unicode::PropertiesOf(code).to_lower != 0;
}

template <typename Predicate>
size_t SkipWhile(std::string_view text, size_t pos, Predicate is_skipped) {
  while (pos < text.size()) {
    const auto [code, size] = utf8::Decode(text, pos);
    if (!is_skipped(code)) break;
    pos += size;
  }
  return pos;
}

bool IsStop(char32_t code) { return IsWeakStop(code) || IsStrongStop(code); }

// Returns the offset of the next sentence-ending punctuation mark from `pos`
// on, or the text's size. Skips ASCII without one eight bytes at a time.
size_t FindStop(std::string_view text, size_t pos) {
  while (pos < text.size()) {
    if (pos + 8 <= text.size()) {
      const uint64_t bytes = Load64(&text[pos]);
      uint64_t flags = bytes;
      // A byte equal to `stop` becomes 0, and subtracting 1 then sets its top
      // bit.
      for (const char stop : {'.', '!', '?'}) {
        flags |= (bytes ^ InEveryByte(stop)) - InEveryByte(1);
      }
      flags &= InEveryByte(0x80);
      pos += std::countr_zero(flags) / 8;
      if (flags == 0) continue;
    }
    const auto [code, size] = utf8::Decode(text, pos);
    if (IsStop(code)) break;
    pos += size;
  }
  return pos;
}

// Whether a full stop after `text` more likely marks an initial or a title.
bool EndsWithAbbreviation(std::string_view text) {
  constexpr auto kTitles = std::to_array<std::string_view>(
      {"Capt", "Col", "Dr", "Fig", "Gen",  "Gov", "Hon", "Lt",  "Mme",
       "Mr",   "Mrs", "Ms", "Mt",  "Prof", "Rep", "Rev", "Sen", "Sr",
       "Sra",  "St",  "cf", "dr",  "mr",   "mrs", "ms",  "vs"});
  size_t begin = text.size();
  size_t letters = 0;
  for (; begin > 0; ++letters) {
    const auto [code, size] = utf8::DecodeBefore(text, begin);
    if (!IsCased(code)) break;
    begin -= size;
  }
  if (letters == 1) {
    // A single letter is an initial, unless it ends a word such as "don't" or
    // "1990s".
    return begin == 0 || std::string_view(" .(").find(text[begin - 1]) !=
                             std::string_view::npos;
  }
  return std::ranges::count(kTitles, text.substr(begin)) > 0;
}

}  // namespace

bool MayHoldSentenceEnd(std::string_view token) {
  for (size_t pos = FindStop(token, 0); pos < token.size();) {
    const bool is_strong = IsStrongStop(utf8::Decode(token, pos).code);
    pos = SkipWhile(token, SkipWhile(token, pos, IsStop), IsCloser);
    if (pos < token.size() &&
        (is_strong || IsSpace(utf8::Decode(token, pos).code))) {
      return true;
    }
    pos = FindStop(token, pos);
  }
  return false;
}

SentenceSplitter::SentenceSplitter(std::string_view paragraph)
    : rest_(paragraph),
      has_capitals_(SkipWhile(paragraph, 0, [](char32_t code) {
                      return !IsCapital(code);
                    }) < paragraph.size()) {}

std::string_view SentenceSplitter::Next() {
  const std::string_view sentence = rest_.substr(0, FindEnd());
  rest_.remove_prefix(sentence.size());
  return sentence;
}

size_t SentenceSplitter::FindEnd() const {
  for (size_t end = 0;;) {
    const size_t stop = FindStop(rest_, end);
    if (stop == rest_.size()) return stop;
    end = SkipWhile(rest_, SkipWhile(rest_, stop, IsStop), IsCloser);
    const char32_t code = utf8::Decode(rest_, stop).code;
    if (IsStrongStop(code)) return end;
    if (CanStartSentence(end) &&
        (code != '.' || !EndsWithAbbreviation(rest_.substr(0, stop)))) {
      return end;
    }
  }
}

bool SentenceSplitter::CanStartSentence(size_t pos) const {
  const size_t next = SkipWhile(rest_, pos, IsSpace);
  if (next == pos || next == rest_.size()) return false;
  const char32_t code = utf8::Decode(rest_, next).code;
  return !has_capitals_ || !IsCased(code) || IsCapital(code);
}

}  // namespace bertprep
