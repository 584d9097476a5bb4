#include "cc/python/character_forms.h"

#include <pybind11/numpy.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "cc/core/base/utf8.h"
#include "cc/core/words/normalizer.h"
#include "cc/core/words/unicode.h"
#include "cc/core/words/word_splitter.h"

namespace bertprep::python {
namespace {

namespace py = pybind11;
using unicode::Kind;

// As tf_bertprep/ops/portable/tables.py numbers them.
constexpr int32_t kAccentRole = 3;
enum Casing : uint8_t { kUncased, kCased, kIgnored };

struct Part {
  int32_t shift;
  int32_t role;
  int32_t combining_class;
  int32_t takes_accents;
  int32_t joins_previous;

  auto operator<=>(const Part&) const = default;
};

struct Form {
  int32_t casing = kIgnored;
  std::vector<Part> parts;

  auto operator<=>(const Form&) const = default;
};

// `normalizer` must decompose what `options` would strip, and strip nothing.
Form FormOf(char32_t code, Normalizer& normalizer,
            const VocabOptions& options) {
  const unicode::Properties& source = unicode::PropertiesOf(code);
  Form form;
  if (source.kind == Kind::kDeleted) return form;
  if (!source.Has(unicode::kCaseIgnorable)) {
    form.casing = source.Has(unicode::kCased) ? kCased : kUncased;
  }
  char bytes[4];
  const std::string_view text(bytes, utf8::Encode(code, bytes));
  Extent range = Extent::Of(0, text.size());
  const std::span<const Char> chars = normalizer.TakeCluster(text, range);
  const bool is_accent = std::ranges::all_of(chars, [](const Char& c) {
    return unicode::PropertiesOf(c.code).Has(unicode::kAccent);
  });
  for (const Char& c : chars) {
    const unicode::Properties& part = unicode::PropertiesOf(c.code);
    const bool is_stripped =
        options.strip_accents && part.Has(unicode::kAccent);
    const bool attaches = !form.parts.empty() || is_accent;
    form.parts.push_back(
        {static_cast<int32_t>(c.code) - static_cast<int32_t>(code),
         is_stripped ? kAccentRole
                     : static_cast<int32_t>(RoleOf(c.code, options)),
         part.combining_class, part.kind == Kind::kLetter ? 1 : 0,
         is_stripped && attaches ? 1 : 0});
  }
  return form;
}

}  // namespace

py::dict CharacterForms(const VocabOptions& options) {
  VocabOptions keeping_accents = options;
  keeping_accents.decompose = options.strip_accents;
  keeping_accents.strip_accents = false;
  Normalizer normalizer(keeping_accents);

  std::map<Form, int32_t> kind_of;
  std::vector<int32_t> kinds;
  std::vector<int32_t> casing;
  std::vector<int32_t> splits = {0};
  std::vector<Part> parts;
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
    return py::array_t<int32_t>(std::ssize(values), values.data());
  };
  const auto column = [&](int32_t Part::* field) {
    std::vector<int32_t> values(parts.size());
    std::ranges::transform(parts, values.begin(), field);
    return array(values);
  };
  using py::literals::operator""_a;
  return py::dict(
      "kinds"_a = array(kinds), "casing"_a = array(casing),
      "first_parts"_a = array(std::span(splits).first(casing.size())),
      "end_parts"_a = array(std::span(splits).subspan(1)),
      "shifts"_a = column(&Part::shift), "roles"_a = column(&Part::role),
      "combining_classes"_a = column(&Part::combining_class),
      "takes_accents"_a = column(&Part::takes_accents),
      "joins_previous"_a = column(&Part::joins_previous));
}

}  // namespace bertprep::python
