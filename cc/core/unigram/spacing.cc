#include "cc/core/unigram/spacing.h"

#include <algorithm>
#include <array>
#include <string>

#include "cc/core/base/utf8.h"
#include "cc/core/text/step_normalizer.h"
#include "cc/core/text/step_properties.h"
#include "cc/core/text/unicode.h"

namespace bertprep {
namespace {

bool SeparatesWords(char32_t code) {
  return unicode::IsWhiteSpace(code) || code == Metaspace::kMark;
}

// Whether the map never replaces a space. It could if a key began with a space,
// or with a Prepend character, which forms one grapheme with a space after it.
bool MapKeepsSpaces(const CharacterMap& map) {
  for (char32_t code = 0; code < unicode::kCodeCount; ++code) {
    if (code != ' ' && unicode::StepPropertiesOf(code).grapheme_kind !=
                           unicode::GraphemeKind::kPrefix) {
      continue;
    }
    std::string bytes;
    utf8::Append(code, bytes);
    if (map.Find(bytes).begins_key) return false;
  }
  return true;
}

bool StepKeepsSpaces(const Step& step, const Metaspace& metaspace) {
  const auto is_visible = [](char32_t code) {
    return code > ' ' && code <= '~';
  };
  switch (step.kind) {
    case Step::Kind::kPrepend:
      return false;
    case Step::Kind::kReplace:
      return std::ranges::none_of(step.pattern, SeparatesWords) &&
             !step.content.empty() &&
             std::ranges::all_of(step.content, is_visible);
    case Step::Kind::kReplaceSpaces:
    case Step::Kind::kReplaceWhiteSpace:
      return step.content == U" " ||
             (step.content == U"▁" && !metaspace.drops_white_space);
    case Step::Kind::kCharacterMap:
      return MapKeepsSpaces(step.map);
    default:
      return true;
  }
}

bool SpacesDivide(const Steps& steps, const Metaspace& metaspace) {
  const auto keeps_spaces = [&](const Step& step) {
    return StepKeepsSpaces(step, metaspace);
  };
  if (!metaspace.splits || !std::ranges::all_of(steps.list(), keeps_spaces) ||
      std::ranges::count(steps.list(), Step::Kind::kCharacterMap, &Step::kind) >
          1) {
    return false;
  }
  StepNormalizer normalizer(steps);
  const auto stays_a_space = [&](std::string_view text) {
    const auto chars =
        normalizer.All(text, Extent::Of(0, text.size()), {false, false});
    return !chars.empty() && std::ranges::all_of(chars,
                                                 metaspace.drops_white_space
                                                     ? unicode::IsWhiteSpace
                                                     : SeparatesWords,
                                                 &Char::code);
  };
  if (!metaspace.drops_white_space) return stays_a_space("  ");
  return metaspace.prefix != Metaspace::Prefix::kFirst &&
         std::ranges::all_of(std::array{"\t", "\n", "\r", "\r\n"},
                             stays_a_space);
}

}  // namespace

bool LowersAsciiFirst(const Steps& steps) {
  const auto is_letter = [](char32_t code) { return (code | 0x20) - 'a' < 26; };
  for (const Step& step : steps.list()) {
    if (step.kind == Step::Kind::kLowercase) return true;
    if (step.Composes() || step.kind == Step::Kind::kCharacterMap ||
        std::ranges::any_of(step.pattern, is_letter)) {
      return false;
    }
  }
  return false;
}

bool HasHardStarts(const Steps& steps, const Metaspace& metaspace) {
  return !metaspace.drops_white_space &&
         (metaspace.prefix == Metaspace::Prefix::kFirst ||
          steps.Has(Step::Kind::kStripLeft));
}

Spacing::Spacing(const Steps& steps, const Metaspace& metaspace)
    : steps_(steps),
      metaspace_(metaspace),
      divides_(SpacesDivide(steps, metaspace)) {}

std::optional<Steps::Expansion> Spacing::InsideWord(char32_t code) const {
  // U+FFFD needs the slow path: the scan turns a NUL into an invalid byte, so
  // either may decode to it.
  if (!divides_ || SeparatesWords(code) || code == utf8::kReplacement) {
    return std::nullopt;
  }
  std::optional<Steps::Expansion> expansion = steps_.ExpansionOf(code);
  if (expansion && std::ranges::any_of(expansion->codes, SeparatesWords)) {
    return std::nullopt;
  }
  return expansion;
}

std::optional<Steps::Expansion> Spacing::BetweenWords(char32_t code) const {
  if (code == utf8::kReplacement) return std::nullopt;
  std::optional<Steps::Expansion> expansion = steps_.ExpansionOf(code);
  return expansion && expansion->codes == U" " ? expansion : std::nullopt;
}

bool Spacing::MayCut(std::string_view text, size_t pos) const {
  const char space = text[pos];
  const bool is_dropped = metaspace_.drops_white_space &&
                          (space == '\n' || space == '\t' || space == '\r');
  return (space == ' ' || is_dropped) && pos > 0 &&
         IsolatesSpace(utf8::DecodeBefore(text, pos).code);
}

bool Spacing::NeedsContext(std::string_view run) const {
  return !IsolatesSpace(utf8::DecodeBefore(run, run.size()).code) ||
         (metaspace_.drops_white_space &&
          !IsolatesSpace(utf8::Decode(run, 0).code));
}

// Whether `code` normalizes to letters that do not depend on the previous
// character, so that no step can reach across it to an adjacent space.
bool Spacing::IsolatesSpace(char32_t code) const {
  const std::optional<Steps::Expansion> expansion = InsideWord(code);
  return expansion && expansion->follows == 0;
}

}  // namespace bertprep
