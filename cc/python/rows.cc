#include "cc/python/rows.h"

#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "cc/core/rows/prefixed_texts.h"
#include "cc/core/rows/preprocess.h"
#include "cc/core/rows/windows.h"
#include "cc/python/outputs.h"
#include "cc/python/texts.h"
#include "cc/python/unlocked.h"

namespace bertprep::python {
namespace {

namespace py = pybind11;
using py::literals::operator""_a;

Seed SeedOf(std::optional<int64_t> seed, int64_t epoch) {
  return {seed ? *seed : FreshSeed(), epoch, /*is_fresh=*/!seed};
}

// Cuts off text that trimming would drop, before it is encoded. With
// "longest_first", a pair's texts stay whole, since their lengths are compared.
void ShortenForRow(Texts& texts, const CompiledVocab& compiled,
                   const RowOptions& options, size_t segment_count,
                   std::string_view prefix = {}) {
  if (options.trim != TrimStrategy::kLongestFirst || segment_count == 1) {
    texts.Shorten(compiled, options.max_seq_length + 1, prefix);
  }
}

// Tokenizes and masks a batch, and returns the arrays by the names of the fused
// op's outputs.
template <typename T>
py::dict PreprocessAs(const CompiledVocab& compiled, const py::dict& named,
                      RowOptions options, const MaskOptions& masking,
                      std::optional<int64_t> seed, int64_t epoch,
                      size_t threads) {
  options.is_segmented = masking.is_segmented;
  std::vector<Texts> segments;
  for (const auto [name, texts] : named) {
    segments.emplace_back(texts, name.template cast<std::string>());
  }
  std::vector<SegmentTexts> utf8;
  {
    const Unlocked unlocked;
    for (Texts& texts : segments) {
      ShortenForRow(texts, compiled, options, segments.size());
      utf8.push_back({texts.Utf8(threads)});
    }
  }
  const size_t rows = CommonSize(utf8);
  const int64_t length = options.max_seq_length;
  Outputs outputs;
  const ModelInputs<T> inputs = outputs.Inputs<T>(rows, length);
  const MaskingJob<T> job = {masking, SeedOf(seed, epoch),
                             outputs.Predicted<T>(rows, length, masking)};
  {
    const Unlocked unlocked;
    Preprocess<T>(compiled, utf8, options, inputs, job, threads);
  }
  return outputs.arrays();
}

// Masks the matrix `ids`. `mask` and `word_ids` must be empty or of the same
// size.
template <typename T>
py::dict MaskAs(const CompiledVocab& compiled, const Array<int64_t>& ids,
                const Array<int64_t>& mask, const Array<int64_t>& word_ids,
                const MaskOptions& masking, std::optional<int64_t> seed,
                int64_t epoch, size_t threads) {
  const GivenRows rows = {static_cast<size_t>(ids.shape(0)),
                          static_cast<size_t>(ids.shape(1)), View(ids),
                          View(mask), View(word_ids)};
  Outputs outputs;
  const ModelInputs<T> inputs = outputs.Inputs<T>(rows.count, ids.shape(1));
  const MaskingJob<T> job = {
      masking, SeedOf(seed, epoch),
      outputs.Predicted<T>(rows.count, ids.shape(1), masking)};
  {
    const Unlocked unlocked;
    MaskRows<T>(compiled.vocab, rows, inputs, job, threads);
  }
  return outputs.arrays();
}

// The options of WindowsAs. Rows are padded to `width` if it is given, and
// otherwise to the first of `buckets` that fits, or to the longest row. The
// width is then rounded up to a multiple of `width_step`.
struct WindowsCall {
  WindowOptions options;
  std::optional<size_t> width;
  std::vector<int64_t> buckets;
  size_t width_step;
  // Whether the caller chose the unit of offsets. If not, `str` gets characters
  // and `bytes` gets bytes.
  bool has_offset_unit;
};

// Makes rows for fine-tuning. `given` has each segment's name, its texts, and
// their row splits if they are words. Returns the op's outputs as flat arrays,
// and the rows' `lengths`.
template <typename T>
py::dict WindowsAs(const CompiledVocab& compiled,
                   const std::vector<std::tuple<std::string, py::object,
                                                std::vector<int64_t>>>& given,
                   const WindowsCall& call, size_t threads) {
  std::vector<Texts> texts;
  size_t count = 0;
  size_t bytes_count = 0;
  for (const auto& [name, items, splits] : given) {
    count += texts.emplace_back(items, name).size();
    bytes_count += texts.back().bytes_count();
    if (!splits.empty() &&
        (splits.front() != 0 || !std::ranges::is_sorted(splits) ||
         std::cmp_not_equal(splits.back(), texts.back().size()))) {
      Refuse(name, " changed while it was read.");
    }
  }
  WindowOptions options = call.options;
  if (options.with_offsets && !call.has_offset_unit) {
    if (bytes_count > 0 && bytes_count < count) {
      Refuse("some texts are str and some bytes, so pass offset_unit.");
    }
    options.counts_characters = bytes_count == 0;
  }
  std::optional<Unlocked> unlocked(std::in_place);
  std::vector<SegmentTexts> segments;
  for (size_t i = 0; i < texts.size(); ++i) {
    const std::vector<int64_t>& splits = std::get<2>(given[i]);
    if (!options.stride && splits.empty()) {
      ShortenForRow(texts[i], compiled, options.rows, texts.size(),
                    i == 0 ? std::string_view(options.prefix) : "");
    }
    segments.push_back({texts[i].Utf8(threads), splits});
  }
  const Windows windows(compiled, segments, options, threads);
  const size_t padded = call.width
                            ? RoundUp(*call.width, call.width_step)
                            : windows.Width(call.buckets, call.width_step);
  const size_t size = windows.ValueCount(padded);
  unlocked.reset();

  Outputs outputs;
  const auto output = [&](const char* name, size_t each, bool is_wanted) {
    return is_wanted ? outputs.Vector<T>(name, CheckedOutputSize(size, each))
                     : std::span<T>();
  };
  const ModelInputs<T> inputs = {output("ids", 1, true),
                                 output("mask", 1, true),
                                 output("segment_ids", 1, true)};
  const Extras<T> beside = {
      output("offsets", 2, options.with_offsets),
      output("word_ids", 1, options.with_word_ids),
      output("sequence_ids", 1, options.with_sequence_ids)};
  const size_t row_count = windows.lengths().size();
  std::ranges::copy(windows.examples(),
                    outputs.Vector<T>("example_index", row_count).begin());
  if (options.with_truncated) {
    std::ranges::copy(windows.truncated(),
                      outputs.Vector<T>("truncated", row_count).begin());
  }
  std::ranges::transform(
      windows.lengths(), outputs.Vector<int64_t>("lengths", row_count).begin(),
      [&](size_t length) { return std::max(length, padded); });
  unlocked.emplace();
  windows.Write<T>(padded, inputs, beside);
  unlocked.reset();
  return outputs.arrays();
}

WindowsCall MakeWindowsCall(const RowOptions& rows,
                            const std::set<std::string>& extras,
                            std::optional<size_t> width,
                            const std::vector<int64_t>& buckets,
                            size_t width_step, std::optional<size_t> stride,
                            std::optional<size_t> max_windows,
                            std::optional<std::pair<size_t, bool>> query_cut,
                            std::string_view prefix,
                            std::optional<bool> counts_characters,
                            bool with_special_tokens, bool spaces_words) {
  CheckPrefix(prefix);
  WindowOptions options = {
      .rows = rows,
      .stride = stride,
      .max_windows = max_windows,
      .prefix = std::string(prefix),
      .spaces_words = spaces_words,
      .with_special_tokens = with_special_tokens,
      .with_offsets = extras.contains("offsets"),
      .counts_characters = counts_characters.value_or(false),
      .with_word_ids = extras.contains("word_ids"),
      .with_sequence_ids = extras.contains("sequence_ids"),
      .with_truncated = extras.contains("truncated")};
  if (query_cut) options.query_cut = {query_cut->first, query_cut->second};
  return {options, width, buckets, width_step, counts_characters.has_value()};
}

void DefineOptions(py::module_& module) {
  py::class_<RowOptions>(module, "RowOptions")
      .def(py::init([](int64_t max_seq_length, std::string_view trim,
                       size_t segment_count, bool double_separator) {
             const RowOptions options{max_seq_length, ParseTrimStrategy(trim)};
             options.Check(segment_count,
                           {.double_separator = double_separator});
             return options;
           }),
           "max_seq_length"_a, "trim"_a, "segment_count"_a,
           "double_separator"_a);

  py::class_<WindowsCall>(module, "WindowOptions")
      .def(py::init(&MakeWindowsCall), "rows"_a, "extras"_a,
           "width"_a = py::none(), "buckets"_a = py::tuple(),
           "width_step"_a = 1, "stride"_a = py::none(),
           "max_windows"_a = py::none(), "query_cut"_a = py::none(),
           "prefix"_a = "", "counts_characters"_a = py::none(),
           "with_special_tokens"_a = true, "spaces_words"_a = true);

  py::class_<MaskOptions>(module, "MaskOptions")
      .def(py::init([](int64_t max_predictions, double mask_rate,
                       double mask_token_rate, double random_token_rate,
                       bool whole_word, bool dense_labels,
                       const std::optional<std::vector<double>>& span_lengths,
                       bool segmented) {
             MaskOptions options{max_predictions,
                                 mask_rate,
                                 {mask_token_rate, random_token_rate},
                                 whole_word,
                                 dense_labels,
                                 span_lengths.value_or(std::vector<double>()),
                                 segmented};
             options.Check();
             return options;
           }),
           "max_predictions"_a, "mask_rate"_a, "mask_token_rate"_a,
           "random_token_rate"_a, "whole_word"_a, "dense_labels"_a,
           "span_lengths"_a, "segmented"_a = false);
}

}  // namespace

void DefineRows(py::module_& module, py::class_<CompiledVocab>& vocab) {
  DefineOptions(module);
  vocab.def("windows_int32", WindowsAs<int32_t>)
      .def("windows_int64", WindowsAs<int64_t>)
      .def("preprocess_int32", PreprocessAs<int32_t>)
      .def("preprocess_int64", PreprocessAs<int64_t>)
      .def("mask_int32", MaskAs<int32_t>)
      .def("mask_int64", MaskAs<int64_t>);
}

}  // namespace bertprep::python
