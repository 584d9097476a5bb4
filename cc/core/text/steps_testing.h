#ifndef BERTPREP_CC_CORE_TEXT_STEPS_TESTING_H_
#define BERTPREP_CC_CORE_TEXT_STEPS_TESTING_H_

// Helpers for the tests and fuzzers of the normalization steps.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cc/core/base/utf8.h"
#include "cc/core/text/step_normalizer.h"

namespace bertprep {

inline std::string WithSize(std::string_view bytes) {
  const auto size = static_cast<uint32_t>(bytes.size());
  return std::string(reinterpret_cast<const char*>(&size), sizeof size) +=
         bytes;
}

inline std::string StepBytes(
    Step::Kind kind, std::initializer_list<std::string_view> fields = {}) {
  std::string bytes(1, static_cast<char>(kind));
  for (const std::string_view field : fields) bytes += WithSize(field);
  return bytes;
}

// Serializes a CharacterMap of `keys`. For simplicity, each trie node gets a
// block of 256 elements of the double array to itself.
inline std::string MapBytes(
    std::initializer_list<std::pair<std::string_view, std::string_view>> keys) {
  constexpr uint32_t kBlock = 256;
  std::vector<uint32_t> units(size_t{2} * kBlock);
  units[0] = kBlock << 10;
  std::string replacements;
  for (const auto& [key, replacement] : keys) {
    uint32_t node = 0;
    for (const uint8_t byte : key) {
      node ^= units[node] >> 10 ^ byte;
      if (units[node] != 0) continue;
      units[node] = (node ^ units.size()) << 10 | byte;
      units.resize(units.size() + kBlock);
    }
    units[node] |= 1U << 8;
    units[node ^ units[node] >> 10] = 1U << 31 | replacements.size();
    replacements.append(replacement).push_back(0);
  }
  return WithSize({reinterpret_cast<const char*>(units.data()),
                   units.size() * sizeof(uint32_t)}) +
         replacements;
}

// Returns a serialized step with a small character map, which has a few keys of
// each kind that XLM-R's map has.
inline std::string SampleMapStep() {
  return StepBytes(Step::Kind::kCharacterMap,
                   {MapBytes({{"\t", " "},
                              {"\n", " "},
                              {"\r", " "},
                              {"\x10", ""},
                              {"\u00A0", " "},
                              {"▁", " "},
                              {"\uFFFD", " "},
                              {"´", " \u0301"},
                              {"e\u0301", "é"},
                              {"e\u0302", "ê"},
                              {"e\u0302\u0309", "ể"},
                              {"ª", "a"},
                              {"，", ","},
                              {"ﬁ", "fi"},
                              {"…", "..."},
                              {"\uFF9E", "\u3099"},
                              {"ﷺ", "صلى الله عليه وسلم"}})});
}

inline bool AreSameChars(const std::vector<Char>& a,
                         const std::vector<Char>& b) {
  return std::ranges::equal(a, b, {}, &Char::code, &Char::code) &&
         std::ranges::equal(a, b, {}, &Char::extent, &Char::extent);
}

inline std::vector<Char> NormalizedInParts(const Steps& steps,
                                           std::string_view text, size_t bytes,
                                           Edges edges = {}) {
  StepNormalizer normalizer(steps);
  normalizer.Start(text, Extent::Of(0, text.size()), edges);
  std::vector<Char> all;
  for (auto chars = normalizer.Next(bytes); !chars.empty();
       chars = normalizer.Next(bytes)) {
    all.insert(all.end(), chars.begin(), chars.end());
  }
  return all;
}

// Normalizes `text` one character at a time with Steps::ExpansionOf. Returns
// nullopt if any character needs its context.
inline std::optional<std::vector<Char>> PlainChars(const Steps& steps,
                                                   std::string_view text) {
  std::vector<Char> chars;
  uint8_t leads = 0;
  for (size_t pos = 0; pos < text.size();) {
    const auto [code, size] = utf8::Decode(text, pos);
    const std::optional<Steps::Expansion> plain = steps.ExpansionOf(code);
    if (!plain || (plain->follows & leads) != 0) return std::nullopt;
    for (const char32_t each : plain->codes) {
      chars.push_back({each, Extent::Of(pos, pos + size)});
    }
    leads = plain->leads;
    pos += size;
  }
  return chars;
}

// Checks the invariants of `steps` on `text`. Returns the one that is violated,
// or an empty string.
inline std::string_view BrokenInvariant(const Steps& steps,
                                        std::string_view text) {
  const std::vector<Char> whole = NormalizedInParts(steps, text, text.size());
  if (!AreSameChars(whole, NormalizedInParts(steps, text, 1))) {
    return "the size of the parts changes nothing";
  }
  if (!std::ranges::is_sorted(whole, {},
                              [](Char c) { return c.extent.begin; })) {
    return "extents never run backwards";
  }
  const std::optional<std::vector<Char>> plain = PlainChars(steps, text);
  if (plain && !AreSameChars(*plain, NormalizedInParts(steps, text, text.size(),
                                                       {false, false}))) {
    return "plain characters are normalized one at a time";
  }
  return "";
}

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TEXT_STEPS_TESTING_H_
