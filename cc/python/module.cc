// tf_bertprep._core: the core for NumPy. tf_bertprep/_core.pyi has the types.

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "cc/core/base/limits.h"
#include "cc/core/lookup/compiled_vocab.h"
#include "cc/core/scan/scan.h"
#include "cc/core/tokenizer/reference_tokenizer.h"
#include "cc/core/tokenizer/tokenizer.h"
#include "cc/python/character_forms.h"
#include "cc/python/corpus.h"
#include "cc/python/examples.h"
#include "cc/python/learning.h"
#include "cc/python/lists.h"
#include "cc/python/outputs.h"
#include "cc/python/rows.h"
#include "cc/python/texts.h"

namespace bertprep::python {
namespace {

namespace py = pybind11;

// Returns the fields of `numpy.Tokens`.
template <typename TokenizeBatch>
py::dict TokenizeWith(const py::handle& sequence, bool offsets,
                      TokenizeBatch tokenize) {
  Texts texts(sequence, "texts");
  Outputs outputs;
  const auto splits = outputs.Vector<int64_t>("row_splits", texts.size() + 1);
  Pieces pieces{.with_origins = offsets};
  std::vector<std::string_view> utf8;
  {
    const py::gil_scoped_release unlocked;
    utf8 = texts.Utf8();
    tokenize(utf8, pieces, splits);
  }
  outputs.Adopt("ids", std::move(pieces.ids));
  if (!offsets) return outputs.arrays();

  const std::span<const Origin> origins = pieces.origins.span();
  const auto starts = outputs.Vector<int64_t>("starts", origins.size());
  const auto ends = outputs.Vector<int64_t>("ends", origins.size());
  {
    const py::gil_scoped_release unlocked;
    for (size_t i = 0; i < texts.size(); ++i) {
      texts.WriteOffsets(i, utf8[i],
                         origins.subspan(splits[i], splits[i + 1] - splits[i]),
                         starts.data() + splits[i], ends.data() + splits[i]);
    }
  }
  return outputs.arrays();
}

py::dict Tokenize(const CompiledVocab& compiled, const py::handle& sequence,
                  bool offsets) {
  return TokenizeWith(sequence, offsets,
                      [&](const auto& texts, Pieces& out, auto splits) {
                        Tokenizer(compiled).TokenizeBatch(texts, out, splits);
                      });
}

py::dict TokenizeByReference(const CompiledVocab& compiled,
                             const py::handle& sequence, bool offsets) {
  return TokenizeWith(sequence, offsets,
                      [&](const auto& texts, Pieces& out, auto splits) {
                        const ReferenceTokenizer tokenizer(compiled.vocab);
                        splits[0] = 0;
                        for (size_t i = 0; i < texts.size(); ++i) {
                          tokenizer.Tokenize(texts[i], out);
                          splits[i + 1] = static_cast<int64_t>(out.size());
                        }
                      });
}

// What the portable graph must seek: each text, its id, and if it gives none.
auto Patterns(const CompiledVocab& compiled, bool are_normalized) {
  const AddedTokens& added = compiled.added;
  std::vector<std::tuple<std::string, int32_t, bool>> patterns;
  for (const auto& each :
       (are_normalized ? added.normalized : added.typed).patterns()) {
    patterns.emplace_back(each.text, each.token.id, each.is_passed_over);
  }
  return patterns;
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  module.attr("VOCAB_FORMAT_VERSION") = Vocab::kFormatVersion;
  module.attr("MAX_VOCAB_TOKENS") = kMaxVocabTokens;
  module.attr("MAX_VOCAB_BYTES") = kMaxVocabBytes;
  module.attr("MAX_ADDED_TOKEN_BYTES") = kMaxAddedTokenBytes;
  module.attr("MAX_ROW_LENGTH") = kMaxRowLength;
  module.attr("MAX_OUTPUT_SIZE") = kMaxOutputSize;
  module.def("backend", [] { return ActiveBackend().name; });
  module.def("digest", Digest);
  module.def("as_lists", AsLists);
  module.def("check_replacement_rates", [](double mask, double random) {
    ReplacementRates{mask, random}.Check();
  });
  module.def("character_forms", [](std::string_view serialized_vocab) {
    return CharacterForms(Vocab(serialized_vocab).options());
  });
  module.def("normalized", [](std::string_view serialized_vocab,
                              std::vector<std::string> tokens) {
    const Vocab vocab(serialized_vocab);
    for (std::string& token : tokens)
      token = Normalized(token, vocab.options());
    return tokens;
  });
  DefineCorpus(module);
  DefineExamples(module);
  DefineLearning(module);

  py::class_<CompiledVocab> vocab(module, "CompiledVocab");
  vocab.def(py::init<std::string_view>())
      .def_property_readonly("memory_bytes", &CompiledVocab::MemoryBytes)
      .def("patterns", Patterns)
      .def("tokenize", Tokenize)
      .def("tokenize_by_reference", TokenizeByReference);
  DefineRows(module, vocab);
}

}  // namespace bertprep::python
