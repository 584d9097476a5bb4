#include "cc/python/examples.h"

#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "cc/core/base/shuffle.h"
#include "cc/core/packing/strategies.h"
#include "cc/core/packing/text_group.h"
#include "cc/core/rows/packed_rows.h"
#include "cc/core/rows/preprocess.h"
#include "cc/core/store/mapped_store.h"
#include "cc/core/tfrecord/columns.h"
#include "cc/python/array_recycler.h"
#include "cc/python/outputs.h"
#include "cc/python/unlocked.h"

namespace bertprep::python {
namespace {

namespace py = pybind11;
using py::literals::operator""_a;
using Numbers = std::vector<int64_t>;

// `spares` holds the corpus's first two documents, a fallback source of random
// second segments. It has the fields of `Spares` in corpus/sources/source.py.
TextGroup MakeTextGroup(const TokenizedDocuments& read,
                        const py::tuple& spares) {
  const DocumentsView spare_documents = {
      View(spares[0].cast<Array<int32_t>>()),
      View(spares[1].cast<Array<int64_t>>()),
      View(spares[2].cast<Array<int64_t>>())};
  const auto second_start = spares[3].cast<std::pair<int64_t, int64_t>>();
  const Unlocked unlocked;
  return TextGroup(
      {read.pieces.ids.span(), read.sentence_splits, read.document_splits},
      spare_documents, Kinship::Of(read.starts, second_start));
}

struct GatheredExamples {
  std::vector<int32_t> ids;
  std::vector<int64_t> splits = {0};
  std::vector<Seed> seeds;
};

// A packed group, with the seed and the epoch of its masks.
using SeededGroup = std::tuple<const PackedGroup*, int64_t, int64_t>;

// Collects the ids of a batch, whose row r is example `examples[r]` of group
// `owners[r]`. If the examples are pairs, `labels` gets the label of each.
template <typename T>
GatheredExamples Gather(const VocabOptions& special,
                        std::span<const SeededGroup> groups,
                        std::span<const int64_t> owners,
                        std::span<const int64_t> examples, size_t length,
                        std::span<T> labels) {
  GatheredExamples all;
  all.ids.reserve(owners.size() * length);
  for (size_t row = 0; row < owners.size(); ++row) {
    std::get<0>(groups[owners[row]])->Prefetch(examples[row]);
  }
  for (size_t row = 0; row < owners.size(); ++row) {
    const auto [packed, seed, epoch] = groups[owners[row]];
    const bool label = packed->Append(
        examples[row], {special.sep_id, special.cls_id}, all.ids, all.splits);
    if (!labels.empty()) labels[row] = label;
    all.seeds.push_back({seed, epoch});
  }
  return all;
}

// Pads and masks a batch of packed examples. `rates` is empty, or has a mask
// rate for each row.
template <typename T>
py::dict ExampleRows(const CompiledVocab& compiled,
                     const std::vector<SeededGroup>& groups,
                     const Array<int64_t>& owners,
                     const Array<int64_t>& examples, size_t segment_count,
                     int64_t length, const MaskOptions& masking,
                     const Array<double>& rates,
                     std::optional<T> first_position, ArrayRecycler* recycler) {
  const size_t rows = owners.size();
  Outputs outputs(recycler);
  const ModelInputs<T> inputs = outputs.Inputs<T>(rows, length);
  const Predictions<T> predicted = outputs.Predicted<T>(rows, length, masking);
  std::span<T> position_ids;
  std::span<T> document_ids;
  std::span<T> labels;
  if (first_position) {
    position_ids = outputs.Matrix<T>("position_ids", rows, length);
    document_ids = outputs.Matrix<T>("document_ids", rows, length);
  }
  if (segment_count == 2) labels = outputs.Vector<T>("pair_labels", rows);
  {
    const Unlocked unlocked;
    const VocabOptions& special = compiled.vocab.options();
    const GatheredExamples all =
        Gather(special, groups, View(owners), View(examples), length, labels);
    PadAndMask<T>(compiled.vocab, all.ids, all.splits, segment_count, length,
                  inputs, {masking, {}, predicted, View(rates), all.seeds});
    if (first_position) {
      NumberDocuments<T>(special, inputs, length, *first_position, position_ids,
                         document_ids);
    }
  }
  return outputs.arrays();
}

// The ids of the first `count` examples, end to end.
py::bytes FirstIds(const PackedGroup& packed, size_t count, int32_t sep_id,
                   int32_t cls_id) {
  GatheredExamples all;
  for (size_t i = 0; i < std::min(count, packed.examples().size()); ++i) {
    packed.Append(i, {sep_id, cls_id}, all.ids, all.splits);
  }
  return {reinterpret_cast<const char*>(all.ids.data()),
          all.ids.size() * sizeof(int32_t)};
}

Array<int64_t> IdCounts(const PackedGroup& packed, size_t further) {
  const size_t size = packed.examples().size() + 1;
  Array<int64_t> counts(static_cast<py::ssize_t>(size));
  const std::span out(counts.mutable_data(), size);
  {
    const Unlocked unlocked;
    packed.CountIds(further, out);
  }
  return counts;
}

template <typename T>
bool TakeValues(const py::handle& array, Column& column) {
  if (!py::isinstance<Array<T>>(array)) return false;
  column.values = View(array.cast<Array<T>>());
  return true;
}

std::vector<Column> ColumnsOf(const py::dict& batch) {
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
  return columns;
}

py::object EncodeBatch(const py::dict& batch, size_t rows) {
  const auto columns = ColumnsOf(batch);
  Buffer<char> records = [&] {
    const Unlocked unlocked;
    return EncodeTfRecords(columns, rows);
  }();
  Outputs outputs;
  outputs.Adopt("records", std::move(records));
  return outputs.arrays()["records"];
}

void DefineGroups(py::module_& module) {
  py::class_<TokenizedGroup>(module, "TokenizedGroup")
      .def("__len__", &TokenizedGroup::size);
  py::class_<TextGroup, TokenizedGroup>(module, "TextGroup")
      .def(py::init(&MakeTextGroup), py::keep_alive<1, 2>(),
           py::keep_alive<1, 3>());

  module.attr("CHUNK_BYTES") = kChunkBytes;
  module.def("chunk_checksums", [](const Array<uint8_t>& bytes) {
    const std::span<const uint8_t> view = View(bytes);
    const Unlocked unlocked;
    return ChunkChecksums(
        {reinterpret_cast<const char*>(view.data()), view.size()});
  });
  py::class_<StoreCut>(module, "StoreCut")
      .def(py::init<size_t, size_t, size_t, bool>());
  py::class_<MappedStore>(module, "TokenStore")
      .def(py::init([](const std::string& folder, size_t tokens,
                       size_t sentences, size_t documents, bool has_wide_ids,
                       std::optional<ValidationSplit> split) {
             return std::make_unique<MappedStore>(
                 folder,
                 StoreTotals{tokens, sentences, documents, has_wide_ids},
                 split);
           }),
           "folder"_a, "tokens"_a, "sentences"_a, "documents"_a,
           "has_wide_ids"_a, "split"_a)
      .def_property_readonly("fingerprint", &MappedStore::Fingerprint)
      .def_property_readonly(
          "document_count",
          [](const MappedStore& self) {
            return self.With(std::mem_fn(&TokenStore::document_count));
          })
      .def("document_at",
           [](const MappedStore& self, int64_t place) {
             return self.With(
                 [&](auto& store) { return store.DocumentAt(place); });
           })
      .def("group_count",
           [](const MappedStore& self, StoreCut cut) {
             return self.With(
                 [&](auto& store) { return store.GroupCount(cut); });
           })
      .def(
          "check_all",
          [](const MappedStore& self) {
            self.With(std::mem_fn(&TokenStore::CheckAll));
          },
          WhileUnlocked())
      .def("check_unchanged", &MappedStore::CheckUnchanged)
      .def("check_ids_unchanged", &MappedStore::CheckIdsUnchanged);
  py::class_<StoreGroup, TokenizedGroup>(module, "StoreGroup")
      .def(py::init([](const MappedStore& mapped, StoreCut cut, size_t number,
                       const std::optional<Numbers>& key) {
             const Unlocked unlocked;
             return mapped.With([&](const TokenStore& store) {
               return StoreGroup(
                   store, cut, number,
                   key ? std::optional(Key::Of(*key)) : std::nullopt);
             });
           }),
           py::keep_alive<1, 2>())
      .def("copy", &StoreGroup::Copy, WhileUnlocked());
}

}  // namespace

void DefineExamples(py::module_& module) {
  DefineGroups(module);
  py::class_<PackOptions>(module, "PackOptions")
      .def(py::init<std::string_view, int64_t, double, bool>(), "strategy"_a,
           "max_seq_length"_a, "short_seq_rate"_a, "separates_blocks"_a = false)
      .def_readonly("segment_count", &PackOptions::segment_count);
  py::class_<PackedGroup>(module, "PackedGroup")
      .def(py::init([](const TokenizedGroup& group, const PackOptions& options,
                       bool shuffle, const Numbers& key) {
             const Unlocked unlocked;
             return PackedGroup(group, options, shuffle, Key::Of(key));
           }),
           py::keep_alive<1, 2>())
      .def("__len__",
           [](const PackedGroup& self) { return self.examples().size(); })
      .def_property_readonly(
          "id_count",
          [](const PackedGroup& self) { return self.examples().id_count(); })
      .def_property_readonly(
          "kept_count",
          [](const PackedGroup& self) { return self.examples().kept_count; })
      .def_property_readonly("label_count",
                             [](const PackedGroup& self) {
                               return std::ranges::count(self.examples().labels,
                                                         true);
                             })
      .def("first_ids", FirstIds)
      .def("id_counts", IdCounts)
      .def("place_of", &PackedGroup::PlaceOf);
  py::class_<ArrayRecycler, std::shared_ptr<ArrayRecycler>>(module,
                                                            "ArrayRecycler")
      .def(py::init());
  module.def("example_rows_int32", ExampleRows<int32_t>);
  module.def("example_rows_int64", ExampleRows<int64_t>);
  module.def("order", [](size_t count, const Numbers& key) {
    Random random(Key::Of(key).value());
    const std::vector<size_t> order = Order(count, &random);
    return Array<size_t>(std::ssize(order), order.data());
  });
  module.def("encode_tf_records", EncodeBatch);
}

}  // namespace bertprep::python
