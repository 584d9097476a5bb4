#ifndef BERTPREP_CC_CORE_TOKENIZER_UNIGRAM_TESTING_H_
#define BERTPREP_CC_CORE_TOKENIZER_UNIGRAM_TESTING_H_

// Unigram vocabularies and texts for the tests and the fuzzer.

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cc/core/base/random.h"
#include "cc/core/text/steps_testing.h"
#include "cc/core/tokenizer/tokenizer_testing.h"
#include "cc/core/vocab/spelling.h"

namespace bertprep {

struct UnigramSketch {
  // Each piece and its score. The first must be the unknown piece.
  std::vector<std::pair<std::string, double>> pieces = {{"<unk>", 0}};
  std::vector<std::string> added = {};
  std::string options = {};
  std::string steps = {};
  std::string metaspace = "101";

  void AddBytePieces() {
    options += "byte_fallback 1\n";
    for (int byte = 0; byte < 256; ++byte) {
      pieces.emplace_back(FallbackToken(byte), 0);
    }
  }

  std::string Serialized() const {
    std::string tokens;
    std::string scores;
    for (const auto& [piece, score] : pieces) {
      tokens += piece + '\xFF';
      scores.append(reinterpret_cast<const char*>(&score), sizeof score);
    }
    for (const std::string& token : added) tokens += token + '\xFF';
    const auto line = [](const char* name, size_t value) {
      return name + (' ' + std::to_string(value)) + '\n';
    };
    return "bertprep-vocab 2\nmodel unigram\nmodel_unk_id 0\n" + options +
           line("model_size", pieces.size()) +
           line("section tokens", tokens.size()) +
           line("section scores", scores.size()) +
           line("section steps", steps.size()) +
           line("section metaspace", metaspace.size()) + '\n' + tokens +
           scores + steps + metaspace;
  }
};

// clang-format off
inline constexpr std::string_view kUnigramLetters[] = {
    "a", "a", "b", "e", "f", "i", "A", ".", "\"", "é", "д", "中", "😀", "\u0301"};
inline constexpr std::string_view kUnigramOthers[] = {
    " ", " ", " ", "  ", "\n", "\r\n", "\t", "\u00A0", "\u2028", "▁", "'", "´",
    "ª", "，", "ﬁ", "…", "ﷺ", "\x10", "\u0323", "\u0302", "\uFF9E", "\u0600", "İ",
    "가", "\u11A8", "z", "<unk>", {"\0", 1}, "\xff", "\xe2\x96", "aaaaaaaaaaaaa",
    "ab ab ab ab ab "};
// clang-format on

// Returns serialized normalization steps: those of a real model such as XLM-R,
// ALBERT or DeBERTa 3, or a few at random.
inline std::string RandomSteps(Random& random) {
  using enum Step::Kind;
  const std::string map = SampleMapStep();
  const std::string quotes = StepBytes(kReplace, {"''", "\""});
  const std::string spaces = StepBytes(kReplaceSpaces, {" "});
  const std::string white_space = StepBytes(kReplaceWhiteSpace, {" "});
  const std::string usual[] = {
      map,
      quotes + StepBytes(kNfkd) + StepBytes(kStripAccents) +
          StepBytes(kLowercase) + map,
      map + StepBytes(kStripRight) + spaces,
      white_space + StepBytes(kNfc) + StepBytes(kStripRight)};
  if (random.Below(2) == 0) return std::string(Pick(usual, random));
  const std::string single[] = {map,
                                quotes,
                                spaces,
                                white_space,
                                StepBytes(kReplaceSpaces, {"▁"}),
                                StepBytes(kReplace, {"Aab", "b."}),
                                StepBytes(kReplace, {" ", "▁"}),
                                StepBytes(kPrepend, {"▁"}),
                                StepBytes(kNfc),
                                StepBytes(kNfd),
                                StepBytes(kLowercase),
                                StepBytes(kStripAccents),
                                StepBytes(kStripLeft),
                                StepBytes(kStripRight)};
  std::string steps;
  for (size_t count = random.Below(3); count > 0; --count) {
    steps += Pick(single, random);
  }
  return steps;
}

// Returns a random serialized Unigram vocabulary. Its scores take few distinct
// values, so that paths often tie.
inline std::string RandomUnigram(Random& random) {
  constexpr std::string_view kMetaspaces[] = {
      "101", "101", "101", "001", "001", "001", "121", "011", "021", "000"};
  UnigramSketch sketch = {.steps = RandomSteps(random),
                          .metaspace = std::string(Pick(kMetaspaces, random))};
  const double unit = random.Below(8) == 0 ? -0.1 : -0.25;
  if (random.Below(8) != 0) sketch.pieces.emplace_back("▁", unit);
  sketch.pieces.emplace_back(std::string(13 + random.Below(8), 'a'), unit);
  for (int i = 0; i < 150; ++i) {
    std::string piece = random.Below(3) == 0 ? "▁" : "";
    for (size_t size = random.Below(3) + 1; size > 0; --size) {
      piece += random.Below(40) == 0 ? "▁" : Pick(kUnigramLetters, random);
    }
    sketch.pieces.emplace_back(piece,
                               unit * static_cast<double>(random.Below(8)));
  }
  if (random.Below(4) == 0) sketch.AddBytePieces();
  if (random.Below(2) == 0) sketch.options += "added 0 special\n";
  if (random.Below(2) == 0) sketch.options += "keep_special_tokens 1\n";
  for (size_t count = random.Below(2) * random.Below(4); count > 0; --count) {
    sketch.options +=
        "added " + std::to_string(sketch.pieces.size() + sketch.added.size());
    for (const char* flag :
         {" normalized", " single_word", " lstrip", " rstrip"}) {
      if (random.Below(3) == 0) sketch.options += flag;
    }
    sketch.options += '\n';
    std::string& token = sketch.added.emplace_back("z");
    token.insert(0, Pick(kUnigramLetters, random));
    if (random.Below(4) == 0) token += " a";
  }
  return sketch.Serialized();
}

inline std::string RandomUnigramText(Random& random, size_t max_parts = 40) {
  std::vector<std::string_view> parts(random.Below(8) + 1);
  for (std::string_view& part : parts) {
    part = random.Below(2) == 0 ? Pick(kUnigramLetters, random)
                                : Pick(kUnigramOthers, random);
  }
  std::string text;
  for (size_t size = random.Below(max_parts); size > 0; --size) {
    text += random.Below(8) == 0 ? " " : Pick(parts, random);
  }
  return text;
}

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TOKENIZER_UNIGRAM_TESTING_H_
