#include "cc/python/character_forms.h"

#include <pybind11/numpy.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "cc/core/base/utf8.h"
#include "cc/core/text/normalizer.h"
#include "cc/core/text/unicode.h"
#include "cc/core/text/word_role.h"

namespace bertprep::python {
namespace {

using unicode::Kind;

// The role of a stripped accent. These numbers must match those in
// tf_bertprep/ops/portable/tables.py.
constexpr int32_t kAccentRole = 3;
enum Casing : uint8_t { kUncased, kCased, kIgnored };

struct FormPart {
  int32_t shift;
  int32_t role;
  int32_t combining_class;
  int32_t takes_accents;
  int32_t joins_previous;
  int32_t is_padded;

  auto operator<=>(const FormPart&) const = default;
};

struct Form {
  int32_t casing = kIgnored;
  std::vector<FormPart> parts;

  auto operator<=>(const Form&) const = default;
};

// Returns the normalized form of one character. `normalizer` must keep accents,
// but decompose if `options` strip them, so that the form can list them.
Form FormOf(char32_t code, Normalizer& normalizer,
            const VocabOptions& options) {
  const unicode::Properties& source = PropertiesOf(code, options);
  Form form;
  if (source.kind == Kind::kDeleted && options.clean_text) return form;
  if (source.kind != Kind::kDeleted && !source.Has(unicode::kCaseIgnorable)) {
    form.casing = source.Has(unicode::kCased) ? kCased : kUncased;
  }
  char bytes[4];
  const std::string_view text(bytes, utf8::Encode(code, bytes));
  Extent range = Extent::Of(0, text.size());
  const std::span<const Char> chars = normalizer.TakeCluster(text, range);
  const auto is_stripped = [&](const Char& c) {
    return options.strip_accents && IsAccent(c.code, options);
  };
  const bool is_accent = std::ranges::all_of(chars, is_stripped);
  for (const Char& c : chars) {
    const unicode::Properties& part = PropertiesOf(c.code, options);
    const bool attaches = !form.parts.empty() || is_accent;
    const WordRole role = RoleOf(c.code, options);
    const bool is_cleaned = role == WordRole::kSpace && options.clean_text;
    form.parts.push_back(
        {static_cast<int32_t>(is_cleaned ? ' ' : c.code) -
             static_cast<int32_t>(code),
         is_stripped(c) ? kAccentRole : static_cast<int32_t>(role),
         part.combining_class, part.kind == Kind::kLetter ? 1 : 0,
         is_stripped(c) && attaches ? 1 : 0,
         role == WordRole::kAlone && part.kind == Kind::kIdeograph ? 1 : 0});
  }
  return form;
}

}  // namespace

pybind11::dict CharacterForms(const VocabOptions& options) {
  VocabOptions keeping_accents = options;
  keeping_accents.decompose = options.strip_accents;
  keeping_accents.strip_accents = false;
  Normalizer normalizer(keeping_accents);

  std::map<Form, int32_t> kind_of;
  std::vector<int32_t> kinds;
  std::vector<int32_t> casing;
  std::vector<int32_t> splits = {0};
  std::vector<FormPart> parts;
  for (char32_t code = 0; code < unicode::kCodeCount; ++code) {
    const auto [entry, is_new] = kind_of.try_emplace(
        FormOf(code, normalizer, options), static_cast<int32_t>(casing.size()));
    kinds.push_back(entry->second);
    if (!is_new) continue;
    const Form& form = entry->first;
    casing.push_back(form.casing);
    parts.insert(parts.end(), form.parts.begin(), form.parts.end());
    splits.push_back(static_cast<int32_t>(parts.size()));
  }

  const auto array = [](std::span<const int32_t> values) {
    return pybind11::array_t<int32_t>(std::ssize(values), values.data());
  };
  const auto column = [&](int32_t FormPart::* field) {
    std::vector<int32_t> values(parts.size());
    std::ranges::transform(parts, values.begin(), field);
    return array(values);
  };
  using pybind11::literals::operator""_a;
  return pybind11::dict(
      "kinds"_a = array(kinds), "casing"_a = array(casing),
      "first_parts"_a = array(std::span(splits).first(casing.size())),
      "end_parts"_a = array(std::span(splits).subspan(1)),
      "shifts"_a = column(&FormPart::shift),
      "roles"_a = column(&FormPart::role),
      "combining_classes"_a = column(&FormPart::combining_class),
      "takes_accents"_a = column(&FormPart::takes_accents),
      "joins_previous"_a = column(&FormPart::joins_previous),
      "is_padded"_a = column(&FormPart::is_padded));
}

}  // namespace bertprep::python
