// tf_bertprep._core: the core for NumPy. tf_bertprep/_core.pyi has the types.

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "cc/core/base/limits.h"
#include "cc/core/lookup/compiled_vocab.h"
#include "cc/core/rows/preprocess.h"
#include "cc/core/scan/scan.h"
#include "cc/core/tokenizer/reference_tokenizer.h"
#include "cc/core/tokenizer/tokenizer.h"
#include "cc/python/character_forms.h"
#include "cc/python/corpus.h"
#include "cc/python/examples.h"
#include "cc/python/learning.h"
#include "cc/python/outputs.h"
#include "cc/python/texts.h"

namespace bertprep::python {
namespace {

namespace py = pybind11;
using py::literals::operator""_a;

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

Seed SeedOf(std::optional<int64_t> seed, int64_t epoch) {
  return {seed ? *seed : FreshSeed(), epoch, /*is_fresh=*/!seed};
}

// Returns the outputs of the fused op, under its names.
template <typename T>
py::dict PreprocessAs(const CompiledVocab& compiled, const py::dict& named,
                      const RowOptions& options,
                      const std::optional<MaskOptions>& masking,
                      std::optional<int64_t> seed, int64_t epoch) {
  std::vector<Texts> segments;
  for (const auto [name, texts] : named) {
    segments.emplace_back(texts, name.template cast<std::string>());
  }
  std::vector<std::vector<std::string_view>> utf8;
  {
    const py::gil_scoped_release unlocked;
    for (Texts& texts : segments) utf8.push_back(texts.Utf8());
  }
  const size_t rows = RowCount(utf8);
  const int64_t length = options.max_seq_length;
  Outputs outputs;
  const ModelInputs<T> inputs = outputs.Inputs<T>(rows, length);
  std::optional<MaskingJob<T>> job;
  if (masking) {
    job = {*masking, SeedOf(seed, epoch),
           outputs.Predicted<T>(rows, length, *masking)};
  }
  {
    const py::gil_scoped_release unlocked;
    Preprocess<T>(compiled, utf8, options, inputs, job);
  }
  return outputs.arrays();
}

// `mask` and `word_ids` are empty, or as large as `ids`, which has two axes.
template <typename T>
py::dict MaskAs(const CompiledVocab& compiled, const Array<int64_t>& ids,
                const Array<int64_t>& mask, const Array<int64_t>& word_ids,
                const MaskOptions& masking, std::optional<int64_t> seed,
                int64_t epoch) {
  const GivenRows rows = {static_cast<size_t>(ids.shape(0)),
                          static_cast<size_t>(ids.shape(1)), View(ids),
                          View(mask), View(word_ids)};
  Outputs outputs;
  const ModelInputs<T> inputs = outputs.Inputs<T>(rows.count, ids.shape(1));
  const MaskingJob<T> job = {
      masking, SeedOf(seed, epoch),
      outputs.Predicted<T>(rows.count, ids.shape(1), masking)};
  {
    const py::gil_scoped_release unlocked;
    MaskRows<T>(compiled.vocab, rows, inputs, job);
  }
  return outputs.arrays();
}

void DefineOptions(py::module_& module) {
  py::class_<RowOptions>(module, "RowOptions")
      .def(py::init([](int64_t max_seq_length, std::string_view trim,
                       size_t segment_count, bool double_separator) {
             const RowOptions options{max_seq_length, ParseTrimStrategy(trim)};
             options.Check(segment_count, double_separator);
             return options;
           }),
           "max_seq_length"_a, "trim"_a, "segment_count"_a,
           "double_separator"_a);

  py::class_<MaskOptions>(module, "MaskOptions")
      .def(py::init([](int64_t max_predictions, double mask_rate,
                       double mask_token_rate, double random_token_rate,
                       bool whole_word, bool dense_labels,
                       const std::optional<std::vector<double>>& span_lengths) {
             MaskOptions options{max_predictions,
                                 mask_rate,
                                 {mask_token_rate, random_token_rate},
                                 whole_word,
                                 dense_labels,
                                 span_lengths.value_or(std::vector<double>())};
             options.Check();
             return options;
           }),
           "max_predictions"_a, "mask_rate"_a, "mask_token_rate"_a,
           "random_token_rate"_a, "whole_word"_a, "dense_labels"_a,
           "span_lengths"_a);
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
  DefineOptions(module);
  DefineCorpus(module);
  DefineExamples(module);
  DefineLearning(module);

  py::class_<CompiledVocab>(module, "CompiledVocab")
      .def(py::init<std::string_view>())
      .def_property_readonly("memory_bytes", &CompiledVocab::MemoryBytes)
      .def("patterns", Patterns)
      .def("tokenize", Tokenize)
      .def("tokenize_by_reference", TokenizeByReference)
      .def("preprocess_int32", PreprocessAs<int32_t>)
      .def("preprocess_int64", PreprocessAs<int64_t>)
      .def("mask_int32", MaskAs<int32_t>)
      .def("mask_int64", MaskAs<int64_t>);
}

}  // namespace bertprep::python
