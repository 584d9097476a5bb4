#include "cc/python/corpus.h"

#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "cc/core/packing/kinship.h"
#include "cc/core/packing/strategies.h"
#include "cc/core/reading/block_cut.h"
#include "cc/core/reading/deck.h"
#include "cc/core/reading/document_reader.h"
#include "cc/core/rows/preprocess.h"
#include "cc/core/tfrecord/columns.h"
#include "cc/python/outputs.h"
#include "cc/python/texts.h"

namespace bertprep::python {
namespace {

namespace py = pybind11;
using py::literals::operator""_a;
using Start = TokenizedDocuments::Start;

template <typename T>
using Array = py::array_t<T, py::array::c_style>;

template <typename T>
std::span<const T> View(const Array<T>& array) {
  return {array.data(), static_cast<size_t>(array.size())};
}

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

// `runs` has the fields of `Blocks` in tf_bertprep/corpus/read/groups.py.
TokenizedDocuments Read(const CompiledVocab& compiled, const py::list& runs,
                        const ReadOptions& options, TextCheck& check) {
  std::vector<Block> blocks;
  std::vector<Texts> owners;
  for (const py::handle run : runs) {
    const auto file = run.attr("file").cast<int64_t>();
    const auto name = run.attr("name").cast<std::string_view>();
    const bool are_records = run.attr("are_records").cast<bool>();
    const auto offsets = run.attr("offsets").cast<std::vector<int64_t>>();
    const auto texts = owners.emplace_back(run.attr("texts"), "texts").Utf8();
    for (size_t i = 0; i < texts.size(); ++i) {
      blocks.push_back({texts[i], file, offsets.at(i), name, are_records});
    }
  }
  const py::gil_scoped_release unlocked;
  return ReadDocuments(compiled, blocks, options, check);
}

py::dict Pack(const TokenizedDocuments& read, const PackOptions& options,
              int32_t sep_id, bool shuffle, const std::vector<int64_t>& key,
              const Array<int32_t>& spare_ids,
              const Array<int64_t>& spare_sentence_splits,
              const Array<int64_t>& spare_document_splits,
              std::pair<int64_t, int64_t> second_spare) {
  const PackedGroup packed = [&] {
    const py::gil_scoped_release unlocked;
    const Kinship kinship(read.starts, second_spare);
    const Documents spares = {View(spare_ids), View(spare_sentence_splits),
                              View(spare_document_splits)};
    return PackGroup(
        {read.pieces.ids.span(), read.sentence_splits, read.document_splits},
        {kinship.families, spares, kinship.spare_choices}, {&sep_id, 1},
        options, shuffle, Key::Of(key));
  }();
  Outputs outputs;
  const auto ids = outputs.Vector<int32_t>("ids", packed.examples.id_count());
  const auto splits =
      outputs.Vector<int64_t>("segment_splits", packed.split_count());
  const auto labels = outputs.Vector<bool>(
      "is_random_next", packed.examples.is_random_next.size());
  outputs.arrays()["kept_count"] = packed.examples.kept_count;
  {
    const py::gil_scoped_release unlocked;
    packed.Write(ids, splits, labels);
  }
  return outputs.arrays();
}

template <typename T>
py::dict PadAndMaskAs(const CompiledVocab& compiled, const Array<int32_t>& ids,
                      const Array<int64_t>& splits, size_t segment_count,
                      int64_t length, const MaskOptions& masking, int64_t seed,
                      int64_t epoch) {
  const size_t rows = (splits.size() - 1) / segment_count;
  Outputs outputs;
  const ModelInputs<T> inputs = outputs.Inputs<T>(rows, length);
  const MaskingJob<T> job = {
      masking, {seed, epoch}, outputs.Predicted<T>(rows, length, masking)};
  {
    const py::gil_scoped_release unlocked;
    PadAndMask<T>(compiled.vocab, View(ids), View(splits), segment_count,
                  length, inputs, job);
  }
  return outputs.arrays();
}

template <typename T>
bool TakeValues(const py::handle& array, Column& column) {
  if (!py::isinstance<Array<T>>(array)) return false;
  column.values = View(array.cast<Array<T>>());
  return true;
}

py::bytes EncodeBatch(const py::dict& batch, size_t rows) {
  std::vector<Column> columns;
  for (const auto [name, array] : batch) {
    Column& column = columns.emplace_back();
    column.name = name.cast<std::string_view>();
    if (!TakeValues<float>(array, column) &&
        !TakeValues<int32_t>(array, column) &&
        !TakeValues<int64_t>(array, column)) {
      throw py::type_error("a feature is no array of float32, int32 or int64.");
    }
  }
  const Buffer<char> records = [&] {
    const py::gil_scoped_release unlocked;
    return EncodeTfRecords(columns, rows);
  }();
  return {records.span().data(), records.size()};
}

void DefineReading(py::module_& module) {
  module.attr("CUT_WINDOW_BYTES") = kCutWindowBytes;
  module.def("deal", DealHand, "starts"_a, "sizes"_a, "hand"_a, "key"_a,
             "block_size"_a, "shard_index"_a, "shard_count"_a, "block_count"_a,
             "hand_count"_a, "shuffle"_a);
  module.def("next_cut", NextCut);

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
      .def("keeps", &ValidationSplit::Keeps);

  py::class_<ReadOptions>(module, "ReadOptions")
      .def(py::init([](std::string_view documents, bool split_text,
                       bool split_records, bool skip_line_tails,
                       std::optional<ValidationSplit> split) {
             return ReadOptions{ParseDocumentEnd(documents), split_text,
                                split_records, skip_line_tails, split};
           }),
           "documents"_a, "split_text"_a, "split_records"_a,
           "skip_line_tails"_a, "split"_a);
}

void DefineDocuments(py::module_& module) {
  py::class_<TokenizedDocuments> documents(module, "Documents");
  // An array that looks into the documents, and keeps them alive.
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
  define_starts("files", &Start::file);
  define_starts("offsets", &Start::offset);
  define_starts("is_continued", &Start::is_continued);
  documents.def(py::init(&Read)).def("pack", Pack);
}

}  // namespace

void DefineCorpus(py::module_& module) {
  DefineReading(module);
  DefineDocuments(module);
  py::class_<PackOptions>(module, "PackOptions")
      .def(py::init<std::string_view, int64_t, double>(), "strategy"_a,
           "max_seq_length"_a, "short_seq_rate"_a)
      .def_readonly("segment_count", &PackOptions::segment_count);
  module.def("pad_and_mask_int32", PadAndMaskAs<int32_t>);
  module.def("pad_and_mask_int64", PadAndMaskAs<int64_t>);
  module.def("encode_tf_records", EncodeBatch);
}

}  // namespace bertprep::python
