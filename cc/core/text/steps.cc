#include "cc/core/text/steps.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "cc/core/base/error.h"
#include "cc/core/base/utf8.h"
#include "cc/core/text/step_properties.h"
#include "cc/core/text/step_stage.h"
#include "cc/core/text/unicode.h"

namespace bertprep {
namespace {

constexpr size_t kMaxPatternSize = 64;
// The longest NFKD decomposition, which is that of U+FDFA.
constexpr size_t kLongestFolding = 18;
constexpr size_t kLongestDecomposition = 4;

// The bits of `leads` and `follows`: the ways in which two adjacent characters
// may affect each other's normalization.
enum Contact : uint8_t {
  // The pair may be a grapheme that is short enough for the character map to
  // look up whole, because its base character (kShortBase) or its combining
  // mark (kShortMark) has at most two bytes.
  kShortBase = 1 << 0,
  kShortMark = 1 << 1,
  kMarkOrder = 1 << 2,  // Canonical ordering may swap the two marks.
  // The pair may be the start of a pattern that a step replaces.
  kPattern = 1 << 3,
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

// Returns the most characters that `step` can turn one character into.
size_t GrowthOf(const Step& step) {
  if (step.IsUnicodeForm()) {
    return step.Folds() ? kLongestFolding : kLongestDecomposition;
  }
  if (step.kind == Step::Kind::kLowercase) return 2;
  if (step.kind == Step::Kind::kPrepend) return step.content.size() + 1;
  return std::max(
      {size_t{1}, step.content.size(), step.map.longest_replacement()});
}

// What one step does to the characters that one input character has become so
// far: nothing, perhaps something, or something that depends on the neighbours.
enum class Effect : uint8_t { kNone, kMayChange, kNeedsContext };

Effect MayChangeIf(bool may) {
  return may ? Effect::kMayChange : Effect::kNone;
}

void NoteContact(Contact contact, bool leads, bool follows,
                 Steps::Expansion& expansion) {
  expansion.leads |= leads ? contact : 0;
  expansion.follows |= follows ? contact : 0;
}

// This and the following Effect functions classify what a step does to
// `expansion`. They also set its `leads` and `follows` bits for that step.

Effect EffectOfForm(const Step& step, Steps::Expansion& expansion) {
  std::u32string parts;
  for (const char32_t code : expansion.codes) {
    unicode::DecomposeAsHuggingFace(code, step.Folds(), parts);
  }
  if (step.Composes() && unicode::StepPropertiesOf(parts[0]).composes_back) {
    return Effect::kNeedsContext;
  }
  const auto moves = [](char32_t code) {
    return unicode::HuggingFacePropertiesOf(code).combining_class != 0;
  };
  NoteContact(kMarkOrder, moves(parts.back()), moves(parts.front()), expansion);
  return MayChangeIf(parts.size() > 1 || parts != expansion.codes);
}

Effect EffectOfMap(const CharacterMap& map, Steps::Expansion& expansion) {
  const std::u32string& codes = expansion.codes;
  bool any_joins = false;
  bool any_begins_key = false;
  bool any_is_key = false;
  for (size_t i = 0; i < codes.size(); ++i) {
    const unicode::StepProperties& properties =
        unicode::StepPropertiesOf(codes[i]);
    if (codes[i] == '\r' ||
        properties.grapheme_kind == unicode::GraphemeKind::kPrefix) {
      return Effect::kNeedsContext;
    }
    std::array<char, 4> bytes = {};
    const auto [replacement, begins_key] =
        map.Find({bytes.data(), utf8::Encode(codes[i], bytes.data())});
    const bool is_short = utf8::EncodedSize(codes[i]) <= 2;
    const bool leads = i + 1 == codes.size() && begins_key;
    const bool follows = i == 0 && properties.JoinsGrapheme();
    NoteContact(kShortBase, leads && is_short, follows, expansion);
    NoteContact(kShortMark, leads, follows && is_short, expansion);
    any_joins |= properties.JoinsGrapheme();
    any_begins_key |= begins_key;
    any_is_key |= replacement.has_value();
  }
  // A neighbour could lengthen a grapheme in this expansion, and so change
  // whether the map looks it up whole.
  if (codes.size() > 1 && any_joins && any_begins_key) {
    return Effect::kNeedsContext;
  }
  return MayChangeIf(any_is_key);
}

// The effect of a step that replaces a pattern of two or more characters. The
// predicates `begins` and `goes_on` test for its first and second character.
template <typename Begins, typename GoesOn>
Effect EffectOfPattern(const Begins& begins, const GoesOn& goes_on,
                       Steps::Expansion& expansion) {
  const std::u32string& codes = expansion.codes;
  NoteContact(kPattern, begins(codes.back()), goes_on(codes.front()),
              expansion);
  if (std::ranges::none_of(codes, begins)) return Effect::kNone;
  return codes.size() == 1 ? Effect::kMayChange : Effect::kNeedsContext;
}

Effect EffectOf(const Step& step, Steps::Expansion& expansion) {
  using enum Step::Kind;
  const auto is = [](char32_t wanted) {
    return [wanted](char32_t code) { return code == wanted; };
  };
  const auto may_change = [&](const auto& test) {
    return MayChangeIf(std::ranges::any_of(expansion.codes, test));
  };
  switch (step.kind) {
    case kLowercase:
      return may_change([](char32_t code) {
        return unicode::HuggingFacePropertiesOf(code).to_lower != 0;
      });
    case kStripAccents:
      return may_change([](char32_t code) {
        return unicode::HuggingFacePropertiesOf(code).Has(unicode::kMark);
      });
    case kReplace:
      if (step.pattern.size() == 1) return may_change(is(step.pattern[0]));
      return EffectOfPattern(is(step.pattern[0]), is(step.pattern[1]),
                             expansion);
    case kReplaceSpaces:
      return EffectOfPattern(is(' '), is(' '), expansion);
    case kReplaceWhiteSpace:
      return EffectOfPattern(unicode::IsWhiteSpace, unicode::IsWhiteSpace,
                             expansion);
    case kCharacterMap:
      return EffectOfMap(step.map, expansion);
    default:
      return step.IsUnicodeForm() ? EffectOfForm(step, expansion)
                                  : Effect::kNone;
  }
}

void ApplyStep(const Step& step, std::u32string& codes) {
  std::vector<Char> before;
  std::vector<Char> after;
  before.reserve(codes.size());
  for (const char32_t code : codes) before.push_back({code, {}});
  StepStage stage(step);
  stage.Take(before, after);
  stage.Finish(after);
  codes.clear();
  for (const Char& c : after) codes.push_back(c.code);
}

}  // namespace

Steps::Steps(std::string_view serialized) {
  size_t growth = 1;
  while (!serialized.empty()) {
    if (steps_.size() == kMaxCount) RefuseSteps("has too many steps");
    Step step = TakeStep(serialized);
    if (!steps_.empty())
      steps_.back().loses_marks = step.kind == Step::Kind::kStripAccents;
    steps_.push_back(std::move(step));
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
  const std::optional<Expansion> expansion = ExpansionOf(code);
  if (!expansion || expansion->codes.size() > 1) return std::nullopt;
  return Plain{expansion->codes[0], expansion->leads, expansion->follows};
}

std::optional<Steps::Expansion> Steps::ExpansionOf(char32_t code) const {
  Expansion expansion = {{code}};
  for (const Step& step : steps_) {
    const Effect effect = EffectOf(step, expansion);
    if (effect == Effect::kMayChange) ApplyStep(step, expansion.codes);
    if (effect == Effect::kNeedsContext || expansion.codes.empty()) {
      return std::nullopt;
    }
  }
  return expansion;
}

size_t Steps::MemoryBytes() const {
  size_t bytes = 0;
  for (const Step& step : steps_) bytes += sizeof step + step.map.MemoryBytes();
  return bytes;
}

}  // namespace bertprep
