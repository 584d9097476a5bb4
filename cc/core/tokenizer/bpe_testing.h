#ifndef BERTPREP_CC_CORE_TOKENIZER_BPE_TESTING_H_
#define BERTPREP_CC_CORE_TOKENIZER_BPE_TESTING_H_

// BPE vocabularies and texts for the tests and the fuzzer.

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "cc/core/base/random.h"
#include "cc/core/text/steps_testing.h"
#include "cc/core/tokenizer/tokenizer_testing.h"
#include "cc/core/tokenizer/unigram_testing.h"
#include "cc/core/vocab/spelling.h"

namespace bertprep {

// Builds a serialized BPE vocabulary. Tokens are given as the text that they
// stand for, except that BPE on characters spells a space as "▁".
class BpeSketch {
 public:
  static BpeSketch OnBytes() {
    BpeSketch sketch(/*byte_level=*/true, "byte_level 1\ndecoder byte_level\n");
    for (int byte = 0; byte < 256; ++byte)
      sketch.IdOf(std::string(1, static_cast<char>(byte)));
    return sketch;
  }

  static BpeSketch OnCharacters(bool has_fallback) {
    BpeSketch sketch(/*byte_level=*/false,
                     has_fallback ? "byte_fallback 1\ndecode_bytes 1\n"
                                  : "model_unk_id 0\n");
    sketch.IdOf("<unk>");
    sketch.IdOf("▁");
    for (int byte = 0; byte < 256 && has_fallback; ++byte)
      sketch.IdOf(FallbackToken(byte));
    return sketch;
  }

  int32_t IdOf(const std::string& text) {
    const auto [found, is_new] = ids_.try_emplace(text, ids_.size());
    if (!is_new) return found->second;
    for (const char byte : text) {
      if (byte_level_) {
        utf8::Append(CharacterOfByte(byte), tokens_);
      } else {
        tokens_ += byte;
      }
    }
    tokens_ += '\xFF';
    return found->second;
  }

  void AddMerge(const std::string& left, const std::string& right) {
    const std::array<int32_t, 3> ids = {IdOf(left), IdOf(right),
                                        IdOf(left + right)};
    merges_.append(reinterpret_cast<const char*>(ids.data()), sizeof ids);
  }

  // Adds an added token. Call this after the last AddMerge, since the token
  // takes the next free id.
  void AddToken(std::string_view text, std::string_view flags) {
    options.append("added " + std::to_string(ids_.size() + added_count_++))
        .append(flags) += '\n';
    tokens_.append(text) += '\xFF';
  }

  std::string Serialized() const {
    const auto line = [](const char* name, size_t value) {
      return name + (' ' + std::to_string(value)) + '\n';
    };
    return "bertprep-vocab 2\nmodel bpe\n" + options +
           line("model_size", ids_.size()) +
           line("section tokens", tokens_.size()) +
           line("section merges", merges_.size()) +
           line("section steps", steps.size()) +
           line("section metaspace", metaspace.size()) + '\n' + tokens_ +
           merges_ + steps + metaspace;
  }

  std::string options;
  std::string steps;
  std::string metaspace = "001";

 private:
  BpeSketch(bool byte_level, std::string_view lines)
      : options(lines), byte_level_(byte_level) {}

  bool byte_level_;
  std::map<std::string, int32_t> ids_;
  std::string tokens_;
  std::string merges_;
  size_t added_count_ = 0;
};

// clang-format off
inline constexpr std::string_view kBpeLetters[] = {
    "a", "a", "e", "l", "r", "s", "A", "1", ".", "<", "'", " ", " ", "\n", "é", "д", "中", "😀", "\u0301"};
inline constexpr std::string_view kBpeOthers[] = {
    "  ", "\t", "\r\n", "\v", "\x1c", "\u0085", "\u00A0", "\u1680", "\u2003", "\u205F", "\u3000", "。", "▁", "'ll", "'re", "'S", "²", "İ", "\u212A",
    "\u0323", "\u0338", "\u0E39", "\u0E48", "\U0001D165", "\U00020000", "가", "\u11A8", "z", "\uFFFD", {"\0", 1}, "\xff", "\xe2\x80", "\x80",
    "aaaaaaaaaaaaaaaaaaaaaaa", "al al al al al "};
// clang-format on

// Adds merges in a partly shuffled order, so that a merge may create a pair of
// a lower rank than its own.
inline void AddRandomMerges(bool byte_level, Random& random,
                            BpeSketch& sketch) {
  std::vector<std::string> parts;
  for (const std::string_view letter : kBpeLetters) {
    for (size_t i = 0; byte_level && i < letter.size(); ++i)
      parts.emplace_back(1, letter[i]);
    if (!byte_level) parts.emplace_back(letter == " " ? "▁" : letter);
  }
  const size_t simple_count = parts.size();
  std::vector<std::array<std::string, 2>> merges = {{"a", "a"}, {"aa", "aa"}};
  while (merges.size() < 400) {
    const auto pick = [&] {
      return parts[random.Below(random.Below(2) == 0 ? simple_count
                                                     : parts.size())];
    };
    const std::array<std::string, 2> pair = {pick(), pick()};
    if (pair[0].size() + pair[1].size() > 8) continue;
    parts.push_back(pair[0] + pair[1]);
    merges.push_back(pair);
    if (random.Below(4) == 0)
      std::swap(merges.back(), merges[random.Below(merges.size())]);
  }
  for (const auto& [left, right] : merges) sketch.AddMerge(left, right);
}

inline std::string RandomBpe(Random& random) {
  using enum Step::Kind;
  constexpr std::string_view kMetaspaces[] = {"001", "001", "001", "011",
                                              "021", "101", "000"};
  const bool byte_level = random.Below(3) != 0;
  BpeSketch sketch = byte_level ? BpeSketch::OnBytes()
                                : BpeSketch::OnCharacters(random.Below(2) == 0);
  AddRandomMerges(byte_level, random, sketch);
  const std::string usual_steps[] = {
      "", byte_level ? StepBytes(kNfc) : StepBytes(kReplace, {" ", "▁"}),
      StepBytes(kLowercase) + StepBytes(kNfc)};
  sketch.steps = random.Below(4) == 0 ? RandomSteps(random)
                                      : std::string(Pick(usual_steps, random));
  sketch.metaspace = Pick(kMetaspaces, random);
  for (const char* option :
       {"prefix_space", "trim_offsets", "keeps_first_space", "fuse_unknown",
        "keep_special_tokens"}) {
    if (random.Below(2) == 0) sketch.options.append(option) += " 1\n";
  }
  for (size_t count = random.Below(5); count > 0; --count) {
    std::string flags = random.Below(4) == 0 ? "" : " normalized";
    for (const char* flag :
         {" special", " single_word", " lstrip", " rstrip"}) {
      if (random.Below(6) == 0) flags += flag;
    }
    std::string token = random.Below(8) == 0 ? "  " : "";
    for (size_t size = token.empty() ? random.Below(3) + 1 : 0; size > 0;
         --size)
      token += Pick(kBpeLetters, random);
    sketch.AddToken(token, flags);
  }
  return sketch.Serialized();
}

inline std::string RandomBpeText(Random& random, size_t max_parts = 40) {
  std::vector<std::string_view> parts(random.Below(10) + 1);
  for (std::string_view& part : parts)
    part = random.Below(3) == 0 ? Pick(kBpeOthers, random)
                                : Pick(kBpeLetters, random);
  std::string text;
  for (size_t size = random.Below(max_parts); size > 0; --size)
    text += random.Below(8) == 0 ? " " : Pick(parts, random);
  return text;
}

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TOKENIZER_BPE_TESTING_H_
