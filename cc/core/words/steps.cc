#include "cc/core/words/steps.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "cc/core/base/error.h"
#include "cc/core/base/utf8.h"
#include "cc/core/words/step_properties.h"
#include "cc/core/words/step_stage.h"
#include "cc/core/words/unicode.h"

namespace bertprep {
namespace {

constexpr size_t kMaxPatternSize = 64;
constexpr size_t kLongestFolding = 18;  // U+FDFA.
constexpr size_t kLongestDecomposition = 4;

// The ways in which two plain neighbours may affect each other.
enum Contact : uint8_t {
  // They may be a grapheme that is short enough to be mapped as one, because
  // the first or the second has two bytes at most.
  kShortBase = 1 << 0,
  kShortMark = 1 << 1,
  kMarkOrder = 1 << 2,  // They may change places.
  kPattern = 1 << 3,    // They may begin a pattern.
};

[[noreturn]] void RefuseSteps(std::string_view fault) {
  Refuse("the serialized vocabulary is damaged: its normalizer ", fault, ".");
}

std::string_view TakeStepField(std::string_view& rest) {
  uint32_t size = 0;
  if (rest.size() < sizeof size) RefuseSteps("is cut off");
  std::memcpy(&size, rest.data(), sizeof size);
  rest.remove_prefix(sizeof size);
  if (rest.size() < size) RefuseSteps("is cut off");
  const std::string_view field = rest.substr(0, size);
  rest.remove_prefix(size);
  return field;
}

std::u32string StepText(std::string_view bytes) {
  std::u32string codes;
  for (size_t pos = 0; pos < bytes.size();) {
    const utf8::Decoded decoded = utf8::Decode(bytes, pos);
    if (!decoded.valid()) RefuseSteps("has a text that is not UTF-8");
    if (codes.size() == kMaxPatternSize) RefuseSteps("has too long a text");
    codes.push_back(decoded.code);
    pos += decoded.size;
  }
  return codes;
}

Step TakeStep(std::string_view& rest) {
  using enum Step::Kind;
  Step step = {static_cast<Step::Kind>(rest.front())};
  rest.remove_prefix(1);
  if (step.kind > kCharacterMap) RefuseSteps("has an unknown step");
  if (step.kind == kCharacterMap) {
    step.map = CharacterMap(TakeStepField(rest));
  } else if (step.kind >= kPrepend) {
    if (step.kind == kReplace) step.pattern = StepText(TakeStepField(rest));
    step.content = StepText(TakeStepField(rest));
  }
  if (step.kind == kReplace && step.pattern.empty()) {
    RefuseSteps("has an empty pattern");
  }
  return step;
}

// The most characters that the step makes of one.
size_t GrowthOf(const Step& step) {
  if (step.IsUnicodeForm()) {
    return step.Folds() ? kLongestFolding : kLongestDecomposition;
  }
  if (step.kind == Step::Kind::kLowercase) return 2;
  if (step.kind == Step::Kind::kPrepend) return step.content.size() + 1;
  return std::max(
      {size_t{1}, step.content.size(), step.map.longest_replacement()});
}

void NoteContact(Contact contact, bool leads, bool follows,
                 Steps::Plain& plain) {
  plain.leads |= leads ? contact : 0;
  plain.follows |= follows ? contact : 0;
}

// The next three apply a step to `plain`, and say whether it is still plain.

bool StaysPlainInForm(const Step& step, Steps::Plain& plain) {
  std::u32string parts;
  unicode::DecomposeAsHuggingFace(plain.code, step.Folds(), parts);
  const auto moves = [](char32_t code) {
    return unicode::HuggingFacePropertiesOf(code).combining_class != 0;
  };
  NoteContact(kMarkOrder, moves(parts.back()), moves(parts.front()), plain);
  if (step.Composes() && unicode::StepPropertiesOf(parts[0]).composes_back) {
    return false;
  }
  if (parts.size() == 1) {
    plain.code = parts[0];
    return true;
  }
  if (!step.Composes()) return false;
  StepStage stage(step);
  std::vector<Char> composed;
  stage.Take(std::array{Char{plain.code, {}}}, composed);
  stage.Finish(composed);
  plain.code = composed[0].code;
  return composed.size() == 1;
}

bool StaysPlainInMap(const CharacterMap& map, Steps::Plain& plain) {
  const unicode::StepProperties& properties =
      unicode::StepPropertiesOf(plain.code);
  if (plain.code == '\r' ||
      properties.grapheme_kind == unicode::GraphemeKind::kPrefix) {
    return false;
  }
  std::string bytes;
  utf8::Append(plain.code, bytes);
  const auto [replacement, begins_key] = map.Find(bytes);
  const bool is_short = bytes.size() <= 2;
  const bool joins = properties.JoinsGrapheme();
  NoteContact(kShortBase, begins_key && is_short, joins, plain);
  NoteContact(kShortMark, begins_key, joins && is_short, plain);
  if (!replacement) return true;
  if (replacement->empty()) return false;
  const auto [code, size] = utf8::Decode(*replacement, 0);
  plain.code = code;
  return size == replacement->size();
}

bool StaysPlain(const Step& step, Steps::Plain& plain) {
  using enum Step::Kind;
  const char32_t code = plain.code;
  const auto replace = [&] {
    plain.code = step.content[0];
    return step.content.size() == 1;
  };
  switch (step.kind) {
    case kLowercase:
      plain.code += unicode::HuggingFacePropertiesOf(code).to_lower;
      return code != U'İ';
    case kStripAccents:
      return !unicode::HuggingFacePropertiesOf(code).Has(unicode::kMark);
    case kReplace:
      if (step.pattern.size() == 1) return code != step.pattern[0] || replace();
      NoteContact(kPattern, code == step.pattern[0], code == step.pattern[1],
                  plain);
      return true;
    case kReplaceSpaces:
      NoteContact(kPattern, code == ' ', code == ' ', plain);
      return true;
    case kReplaceWhiteSpace:
      NoteContact(kPattern, unicode::IsWhiteSpace(code),
                  unicode::IsWhiteSpace(code), plain);
      return !Step::IsReplacedAlone(code) || replace();
    case kCharacterMap:
      return StaysPlainInMap(step.map, plain);
    default:
      return !step.IsUnicodeForm() || StaysPlainInForm(step, plain);
  }
}

}  // namespace

Steps::Steps(std::string_view serialized) {
  size_t growth = 1;
  while (!serialized.empty()) {
    if (steps_.size() == kMaxCount) RefuseSteps("has too many steps");
    steps_.push_back(TakeStep(serialized));
    growth *= GrowthOf(steps_.back());
    if (growth > kMaxGrowth) {
      Refuse("the normalizer may turn one character into ", growth,
             " or more, and the limit is ", kMaxGrowth,
             "; give it fewer steps or shorter replacements.");
    }
  }
}

bool Steps::Has(Step::Kind kind) const {
  return std::ranges::find(steps_, kind, &Step::kind) != steps_.end();
}

std::optional<Steps::Plain> Steps::PlainOf(char32_t code) const {
  Plain plain = {code};
  for (const Step& step : steps_) {
    if (!StaysPlain(step, plain)) return std::nullopt;
  }
  return plain;
}

size_t Steps::MemoryBytes() const {
  size_t bytes = 0;
  for (const Step& step : steps_) bytes += sizeof step + step.map.MemoryBytes();
  return bytes;
}

}  // namespace bertprep
