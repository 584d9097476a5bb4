#include "cc/python/corpus.h"

#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "cc/core/formats/placed_texts.h"
#include "cc/core/reading/block_cut.h"
#include "cc/core/reading/deck.h"
#include "cc/core/reading/document_reader.h"
#include "cc/core/reading/source_turns.h"
#include "cc/python/outputs.h"
#include "cc/python/unlocked.h"

namespace bertprep::python {
namespace {

namespace py = pybind11;
using py::literals::operator""_a;
using Start = TokenizedDocuments::Start;

template <typename Struct, typename Field>
Array<Field> FieldOf(const std::vector<Struct>& structs,
                     Field Struct::* field) {
  Array<Field> values(std::ssize(structs));
  Field* out = values.mutable_data();
  for (const Struct& each : structs) *out++ = each.*field;
  return values;
}

py::tuple DealHand(const Array<int64_t>& starts, const Array<int64_t>& sizes,
                   int64_t hand, const std::vector<int64_t>& key,
                   int64_t block_size, int64_t part_index, int64_t part_count,
                   int64_t block_count, int64_t hand_count, bool shuffle) {
  const std::vector<ItemSpan> spans =
      Deal({View(starts), View(sizes), block_size, part_index, part_count,
            block_count, hand_count},
           hand, shuffle ? std::optional(Key::Of(key)) : std::nullopt);
  return py::make_tuple(FieldOf(spans, &ItemSpan::item),
                        FieldOf(spans, &ItemSpan::begin),
                        FieldOf(spans, &ItemSpan::end));
}

template <typename T>
Array<T> ArrayOf(const std::vector<T>& values) {
  return Array<T>(std::ssize(values), values.data());
}

py::tuple TurnsOfSources(size_t run_size, const Array<double>& weights,
                         const Array<int64_t>& limits,
                         const Array<double>& dues,
                         const std::vector<double>& taken) {
  const SourceTurns turns = [&] {
    const Unlocked unlocked;
    return DealTurns({run_size, View(weights), View(limits), View(dues)},
                     taken);
  }();
  return py::make_tuple(ArrayOf(turns.sources), ArrayOf(turns.numbers),
                        ArrayOf(turns.counts), ArrayOf(turns.taken));
}

// Wraps the Python function `encode` as a tokenizer. It takes a list of texts,
// and returns their ids and each text's count of ids; see `Encode` in
// tf_bertprep/vocab/models/protocol.py.
OtherTokenizer Calling(const py::object& encode) {
  return [&encode](std::span<const std::string_view> texts,
                   Buffer<int32_t>& ids, std::span<int64_t> ends) {
    py::list list;
    for (const std::string_view text : texts) list.append(text);
    const auto [found, lengths] =
        encode(list).cast<std::pair<Array<int32_t>, Array<int64_t>>>();
    std::inclusive_scan(View(lengths).begin(), View(lengths).end(),
                        ends.begin(), std::plus(),
                        static_cast<int64_t>(ids.size()));
    std::ranges::copy(View(found), ids.Room(found.size()));
    ids.Commit(found.size());
  };
}

// Tokenizes texts into documents. Each item of `runs` holds texts from one
// file, and has the fields of `Blocks` in tf_bertprep/corpus/groups.py.
TokenizedDocuments Read(const CompiledVocab& compiled, const py::list& runs,
                        ReadOptions options, TextCheck& check,
                        const py::object& encode) {
  // For each item of `runs`: its texts, and a Block with the fields they share.
  std::vector<std::pair<PlacedTexts, Block>> texts;
  for (const py::handle run : runs) {
    texts.emplace_back(run.attr("texts").cast<PlacedTexts>(),
                       Block{"", run.attr("file").cast<int64_t>(), 0,
                             run.attr("name").cast<std::string_view>(),
                             run.attr("are_records").cast<bool>()});
  }
  std::optional<Unlocked> unlocked;
  if (encode.is_none()) {
    unlocked.emplace();
  } else {
    options.other = Calling(encode);
  }
  std::vector<Block> blocks;
  for (const auto& [run, common] : texts) {
    for (size_t i = 0; i < run.size(); ++i) {
      const PlacedText text = run[i];
      blocks.push_back({text.bytes, common.file, text.place, common.file_name,
                        common.is_record, text.holds_ids});
    }
  }
  return ReadDocuments(compiled, blocks, options, check);
}

void DefineReading(py::module_& module) {
  module.attr("CUT_WINDOW_BYTES") = kCutWindowBytes;
  module.def("deal", DealHand, "starts"_a, "sizes"_a, "hand"_a, "key"_a,
             "block_size"_a, "part_index"_a, "part_count"_a, "block_count"_a,
             "hand_count"_a, "shuffle"_a);
  module.def("deal_turns", TurnsOfSources);
  module.def("next_cut", NextCut);
  module.def("next_document_end", NextDocumentEnd);
  module.def("has_visible_text", HasVisibleText);
  module.def("document_hash",
             py::overload_cast<std::string_view>(DocumentHash));

  py::class_<TextCheck>(module, "TextCheck")
      .def(py::init<bool, bool>(), "skips_bad_bytes"_a, "allows_markup"_a)
      .def("file", &TextCheck::File)
      .def("record", &TextCheck::Record)
      .def_readonly("skipped_count", &TextCheck::skipped_count)
      .def_property_readonly("first_skipped", [](const TextCheck& check) {
        return py::bytes(check.first_skipped);
      });

  py::class_<ValidationSplit>(module, "ValidationSplit")
      .def(py::init<bool, double>(), "keeps_validation"_a, "validation_rate"_a)
      .def("keeps", [](const ValidationSplit& split, std::string_view text) {
        return split.Keeps(DocumentHash(text));
      });

  py::class_<ReadOptions>(module, "ReadOptions")
      .def(py::init([](std::string_view documents, bool split_text,
                       bool split_records, bool skip_line_tails,
                       std::optional<ValidationSplit> split,
                       bool hashes_documents, bool is_segmented,
                       bool is_glance) {
             return ReadOptions{ParseDocumentEnd(documents),
                                split_text,
                                split_records,
                                skip_line_tails,
                                split,
                                hashes_documents,
                                is_segmented,
                                is_glance};
           }),
           "documents"_a, "split_text"_a, "split_records"_a,
           "skip_line_tails"_a, "split"_a, "hashes_documents"_a,
           "is_segmented"_a, "is_glance"_a);
}

// Returning a group's memory to the system is too slow to hold the GIL for.
struct DeleteUnlocked {
  void operator()(TokenizedDocuments* documents) const {
    const Unlocked unlocked;
    delete documents;
  }
};

void DefineDocuments(py::module_& module) {
  py::class_<TokenizedDocuments,
             std::unique_ptr<TokenizedDocuments, DeleteUnlocked>>
      documents(module, "Documents");
  // Defines a property that returns a zero-copy array, which keeps the
  // documents alive.
  const auto define_view = [&](const char* name, auto values_of) {
    documents.def_property_readonly(name, [=](const py::object& self) {
      const auto values = values_of(self.cast<const TokenizedDocuments&>());
      return py::array(std::ssize(values), values.data(), self);
    });
  };
  const auto define_starts = [&](const char* name, auto field) {
    documents.def_property_readonly(name, [=](const TokenizedDocuments& self) {
      return FieldOf(self.starts, field);
    });
  };
  define_view("ids", [](const auto& self) { return self.pieces.ids.span(); });
  define_view("sentence_splits",
              [](const auto& self) { return std::span(self.sentence_splits); });
  define_view("document_splits",
              [](const auto& self) { return std::span(self.document_splits); });
  define_view("hashes",
              [](const auto& self) { return std::span(self.hashes); });
  define_starts("files", &Start::file);
  define_starts("offsets", &Start::offset);
  define_starts("is_continued", &Start::is_continued);
  documents.def(py::init(&Read));
}

}  // namespace

void DefineCorpus(py::module_& module) {
  DefineReading(module);
  DefineDocuments(module);
}

}  // namespace bertprep::python
