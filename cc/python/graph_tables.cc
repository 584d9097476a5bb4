#include "cc/python/graph_tables.h"

#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "cc/core/base/utf8.h"
#include "cc/core/text/character_class.h"
#include "cc/core/text/metaspace.h"
#include "cc/core/text/step_properties.h"
#include "cc/core/text/step_stage.h"
#include "cc/core/text/steps.h"
#include "cc/core/text/unicode.h"
#include "cc/core/vocab/spelling.h"
#include "cc/python/character_forms.h"

namespace bertprep::python {
namespace {

namespace py = pybind11;
using py::literals::operator""_a;

// Maps a string of characters to the string that replaces it.
using Replacements = std::map<std::u32string, std::u32string>;

bool IsScalarValue(char32_t code) { return code < 0xD800 || code > 0xDFFF; }

template <typename Property>
py::array_t<int32_t> ByCode(const Property& property) {
  py::array_t<int32_t> values(unicode::kCodeCount);
  int32_t* const data = values.mutable_data();
  for (char32_t code = 0; code < unicode::kCodeCount; ++code)
    data[code] = static_cast<int32_t>(property(code));
  return values;
}

// Strings go to Python as UTF-8, because converting a std::u32string would drop
// a leading U+FEFF as a byte order mark.
std::string Utf8Of(std::u32string_view codes) {
  std::string bytes;
  for (const char32_t code : codes) utf8::Append(code, bytes);
  return bytes;
}

py::dict AsDict(const Replacements& replacements) {
  py::dict dict;
  for (const auto& [from, to] : replacements)
    dict[py::str(Utf8Of(from))] = Utf8Of(to);
  return dict;
}

py::dict CharacterProperties() {
  return py::dict(
      "is_in_word"_a = ByCode(unicode::IsInWord),
      "is_white_space"_a = ByCode(unicode::IsWhiteSpace),
      "pattern_class"_a = ByCode(unicode::ClassOf),
      "combining_class"_a = ByCode([](char32_t code) {
        return unicode::HuggingFacePropertiesOf(code).combining_class;
      }),
      "grapheme_kind"_a = ByCode([](char32_t code) {
        return unicode::StepPropertiesOf(code).grapheme_kind;
      }));
}

bool JoinsGrapheme(const std::string& before, char32_t code) {
  unicode::GraphemeBreaker breaker;
  for (size_t pos = 0; pos < before.size();) {
    const auto [each, size] = utf8::Decode(before, pos);
    breaker.Begins(each);
    pos += size;
  }
  return !breaker.Begins(code);
}

// Returns every pair of characters that NFC composes, with the result. The
// first of a pair is always a decomposable character or the base of one.
py::dict Compositions() {
  std::set<char32_t> starts;
  std::vector<char32_t> seconds;
  for (char32_t code = 0; code < unicode::kCodeCount; ++code) {
    if (unicode::StepPropertiesOf(code).composes_back) seconds.push_back(code);
    std::u32string parts;
    unicode::DecomposeAsHuggingFace(code, false, parts);
    if (parts.size() > 1) starts.insert({code, parts[0]});
  }
  Replacements pairs;
  for (const char32_t first : starts) {
    for (const char32_t second : seconds) {
      const std::optional<char32_t> joined = unicode::Compose(first, second);
      if (joined &&
          unicode::HuggingFacePropertiesOf(*joined).Has(unicode::kDecomposes)) {
        pairs[{first, second}] = *joined;
      }
    }
  }
  return AsDict(pairs);
}

// Returns the entries of `map` that a lookup can reach: those whose key could
// be one character or a short grapheme, and has no other key as a prefix.
py::dict MapKeys(const CharacterMap& map) {
  std::vector<char32_t> all;
  std::vector<char32_t> marks;
  for (char32_t code = 0; code < unicode::kCodeCount; ++code) {
    if (IsScalarValue(code)) all.push_back(code);
    if (unicode::StepPropertiesOf(code).JoinsGrapheme()) marks.push_back(code);
  }
  py::dict keys;
  for (std::vector<std::string> starts = {""}; !starts.empty();) {
    const std::string start = starts.back();
    starts.pop_back();
    const bool takes_any =
        start.empty() || start == "\r" || JoinsGrapheme(start, 'a');
    for (const char32_t code : takes_any ? all : marks) {
      std::string key = start;
      utf8::Append(code, key);
      if (key.size() > CharacterMap::kMaxGraphemeBytes) break;
      const auto [replacement, begins_key] = map.Find(key);
      if (replacement) {
        keys[py::str(key)] = *replacement;
      } else if (begins_key) {
        starts.push_back(key);
      }
    }
  }
  return keys;
}

// Returns the replacement of each character that `step` changes. For a Unicode
// normal form this is only the decomposition; the graph composes separately.
py::dict ReplacementsOf(const Step& step) {
  if (step.kind == Step::Kind::kCharacterMap) return MapKeys(step.map);
  Replacements replacements;
  if (step.kind > Step::Kind::kStripAccents) return AsDict(replacements);
  StepStage stage(step);
  std::vector<Char> chars;
  for (char32_t code = 0; code < unicode::kCodeCount; ++code) {
    std::u32string codes;
    if (step.IsUnicodeForm()) {
      unicode::DecomposeAsHuggingFace(code, step.Folds(), codes);
    } else {
      const Char alone = {code, {}};
      chars.clear();
      stage.Take({&alone, 1}, chars);
      for (const Char& c : chars) codes.push_back(c.code);
    }
    if (codes.size() != 1 || codes[0] != code) replacements[{code}] = codes;
  }
  return AsDict(replacements);
}

py::list StepList(std::string_view serialized) {
  py::list list;
  const Steps steps(serialized);
  for (const Step& step : steps.list()) {
    list.append(py::make_tuple(static_cast<int>(step.kind),
                               Utf8Of(step.pattern), Utf8Of(step.content),
                               ReplacementsOf(step)));
  }
  return list;
}

py::tuple PlainSteps(std::string_view serialized) {
  const Steps steps(serialized);
  Replacements replacements;
  const py::array_t<int32_t> contacts = ByCode([&](char32_t code) {
    const std::optional<Steps::Expansion> expansion = steps.ExpansionOf(code);
    if (!expansion) return -1;
    if (expansion->codes.size() != 1 || expansion->codes[0] != code)
      replacements[{code}] = expansion->codes;
    return expansion->leads | expansion->follows << Steps::kPlainBits;
  });
  return py::make_tuple(AsDict(replacements), contacts);
}

auto Patterns(const CompiledVocab& compiled, bool are_normalized) {
  const AddedTokens& added = compiled.added;
  std::vector<std::tuple<std::string, int32_t, bool>> patterns;
  for (const auto& each :
       (are_normalized ? added.normalized : added.typed).patterns()) {
    patterns.emplace_back(each.text, each.token.id, each.is_passed_over);
  }
  return patterns;
}

py::dict ModelOptions(const CompiledVocab& compiled) {
  const Vocab& vocab = compiled.vocab;
  const VocabOptions& options = vocab.options();
  const std::string_view section = vocab.section("metaspace");
  const Metaspace metaspace =
      section.empty() ? Metaspace() : Metaspace::Parse(section);
  return py::dict("model_size"_a = vocab.model_size(),
                  "model_unk_id"_a = options.model_unk_id,
                  "byte_fallback"_a = options.byte_fallback,
                  "prefix_space"_a = options.prefix_space,
                  "keeps_first_space"_a = options.keeps_first_space,
                  "drops_white_space"_a = metaspace.drops_white_space,
                  "mark_prefix"_a = static_cast<int>(metaspace.prefix),
                  "splits_at_marks"_a = metaspace.splits,
                  "decoder"_a = static_cast<int>(options.decoder),
                  "decode_bytes"_a = options.decode_bytes);
}

py::list TokenBytes(const CompiledVocab& compiled) {
  py::list list;
  for (int32_t id = 0; id < compiled.vocab.size(); ++id) {
    std::string bytes;
    AppendTokenBytes(compiled.vocab, id, bytes);
    list.append(py::bytes(bytes));
  }
  return list;
}

}  // namespace

void DefineGraphTables(py::module_& module, py::class_<CompiledVocab>& vocab) {
  module.def("character_forms", [](std::string_view serialized_vocab) {
    return CharacterForms(Vocab(serialized_vocab).options());
  });
  module.def("character_properties", CharacterProperties)
      .def("joins_grapheme", JoinsGrapheme)
      .def("compositions", Compositions)
      .def("step_list", StepList)
      .def("plain_steps", PlainSteps);
  vocab.def("patterns", Patterns)
      .def("model_options", ModelOptions)
      .def("token_bytes", TokenBytes)
      .def("section", [](const CompiledVocab& compiled, std::string_view name) {
        return py::bytes(compiled.vocab.section(name));
      });
}

}  // namespace bertprep::python
