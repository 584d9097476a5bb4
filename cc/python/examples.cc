#include "cc/python/examples.h"

#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include <cstddef>
#include <cstdint>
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
#include "cc/core/store/token_store.h"
#include "cc/core/tfrecord/columns.h"
#include "cc/core/tfrecord/decoding.h"
#include "cc/python/outputs.h"

namespace bertprep::python {
namespace {

namespace py = pybind11;
using py::literals::operator""_a;
using Unlocked = py::call_guard<py::gil_scoped_release>;
using Numbers = std::vector<int64_t>;

std::string_view BytesOf(const py::array& array) {
  return {static_cast<const char*>(array.data()),
          static_cast<size_t>(array.nbytes())};
}

// `spares` has the fields of `Spares` in tf_bertprep/corpus/examples/stages.py.
TextGroup MakeTextGroup(const TokenizedDocuments& read,
                        const py::tuple& spares) {
  return TextGroup(
      {read.pieces.ids.span(), read.sentence_splits, read.document_splits},
      {View(spares[0].cast<Array<int32_t>>()),
       View(spares[1].cast<Array<int64_t>>()),
       View(spares[2].cast<Array<int64_t>>())},
      Kinship::Of(read.starts, spares[3].cast<std::pair<int64_t, int64_t>>()));
}

// `arrays` has a name, an array and its checksums for each of StoreArrays.
std::unique_ptr<TokenStore> OpenStore(const py::tuple& arrays,
                                      std::optional<ValidationSplit> split) {
  const auto stored = [&](size_t i) {
    const auto [name, array, checksums] =
        arrays[i].cast<std::tuple<std::string, py::array, Array<uint32_t>>>();
    return StoredArray{name, BytesOf(array), View(checksums)};
  };
  const auto ids = arrays[0].cast<py::tuple>()[1].cast<py::array>();
  return std::make_unique<TokenStore>(
      StoreArrays{ids.itemsize() == 4, stored(0), stored(1), stored(2),
                  stored(3)},
      split);
}

// Returns the ids, the splits of the segments, and the labels of pairs.
py::tuple Gather(const PackedGroup& packed, const CompiledVocab& compiled,
                 size_t first, size_t count, size_t step) {
  const Selection which = {first, count, step};
  const size_t segment_count = packed.examples().segment_count();
  const VocabOptions& special = compiled.vocab.options();
  Outputs outputs;
  const auto ids = outputs.Vector<int32_t>("ids", packed.IdCount(which));
  const auto splits =
      outputs.Vector<int64_t>("splits", count * segment_count + 1);
  const auto labels =
      outputs.Vector<bool>("labels", segment_count == 2 ? count : 0);
  {
    const py::gil_scoped_release unlocked;
    packed.Write(which, {special.sep_id, special.cls_id}, ids, splits, labels);
  }
  return {outputs.arrays().attr("values")()};
}

// `rates` is empty, or has one for each example.
template <typename T>
py::dict PadAndMaskAs(const CompiledVocab& compiled, const Array<int32_t>& ids,
                      const Array<int64_t>& splits, size_t segment_count,
                      int64_t length, const MaskOptions& masking, int64_t seed,
                      int64_t epoch, const Array<double>& rates,
                      std::optional<T> first_position, bool is_segmented) {
  const size_t rows = (splits.size() - 1) / segment_count;
  Outputs outputs;
  const ModelInputs<T> inputs = outputs.Inputs<T>(rows, length);
  const MaskingJob<T> job = {masking,
                             {seed, epoch},
                             outputs.Predicted<T>(rows, length, masking),
                             View(rates),
                             is_segmented};
  std::span<T> position_ids;
  std::span<T> document_ids;
  if (first_position) {
    position_ids = outputs.Matrix<T>("position_ids", rows, length);
    document_ids = outputs.Matrix<T>("document_ids", rows, length);
  }
  {
    const py::gil_scoped_release unlocked;
    PadAndMask<T>(compiled.vocab, View(ids), View(splits), segment_count,
                  length, inputs, job);
    if (first_position) {
      NumberDocuments<T>(compiled.vocab.options(), inputs, length,
                         *first_position, position_ids, document_ids);
    }
  }
  return outputs.arrays();
}

template <typename T, typename AnyColumn>
bool TakeValues(const py::handle& array, AnyColumn& column) {
  if (!py::isinstance<Array<T>>(array)) return false;
  // Only an EmptyColumn is written to, and its array is a new one.
  const std::span<const T> values = View(array.cast<Array<T>>());
  column.values = std::span<T>(const_cast<T*>(values.data()), values.size());
  return true;
}

template <typename AnyColumn>
std::vector<AnyColumn> ColumnsOf(const py::dict& batch) {
  std::vector<AnyColumn> columns;
  for (const auto [name, array] : batch) {
    AnyColumn& column = columns.emplace_back();
    column.name = name.template cast<std::string_view>();
    if (!TakeValues<float>(array, column) &&
        !TakeValues<int32_t>(array, column) &&
        !TakeValues<int64_t>(array, column)) {
      throw py::type_error("a feature is no array of float32, int32 or int64.");
    }
  }
  return columns;
}

py::bytes EncodeBatch(const py::dict& batch, size_t rows) {
  const auto columns = ColumnsOf<Column>(batch);
  const Buffer<char> records = [&] {
    const py::gil_scoped_release unlocked;
    return EncodeTfRecords(columns, rows);
  }();
  return {records.span().data(), records.size()};
}

void DecodeBatch(std::string_view records, const py::dict& batch, size_t rows) {
  const auto columns = ColumnsOf<EmptyColumn>(batch);
  const py::gil_scoped_release unlocked;
  DecodeTfRecords(records, rows, columns);
}

void DefineGroups(py::module_& module) {
  py::class_<Group>(module, "Group").def("__len__", &Group::size);
  py::class_<TextGroup, Group>(module, "TextGroup")
      .def(py::init(&MakeTextGroup), py::keep_alive<1, 2>(),
           py::keep_alive<1, 3>());

  module.attr("CHUNK_BYTES") = kChunkBytes;
  module.def("chunk_checksums", ChunkChecksums);
  py::class_<TokenStore>(module, "TokenStore")
      .def(py::init(&OpenStore), py::keep_alive<1, 2>())
      .def_property_readonly("document_count", &TokenStore::document_count)
      .def("group_count", &TokenStore::GroupCount)
      .def("check_all", &TokenStore::CheckAll, Unlocked());
  py::class_<StoreGroup, Group>(module, "StoreGroup")
      .def(py::init([](const TokenStore& store, size_t number, size_t length,
                       const std::optional<Numbers>& key) {
             const py::gil_scoped_release unlocked;
             return StoreGroup(
                 store, number, length,
                 key ? std::optional(Key::Of(*key)) : std::nullopt);
           }),
           py::keep_alive<1, 2>())
      .def("copy", &StoreGroup::Copy, Unlocked());
}

}  // namespace

void DefineExamples(py::module_& module) {
  DefineGroups(module);
  py::class_<PackOptions>(module, "PackOptions")
      .def(py::init<std::string_view, int64_t, double>(), "strategy"_a,
           "max_seq_length"_a, "short_seq_rate"_a)
      .def_readonly("segment_count", &PackOptions::segment_count);
  py::class_<PackedGroup>(module, "PackedGroup")
      .def(py::init([](const Group& group, const PackOptions& options,
                       bool shuffle, const Numbers& key) {
             const py::gil_scoped_release unlocked;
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
      .def("gather", Gather);
  module.def("pad_and_mask_int32", PadAndMaskAs<int32_t>);
  module.def("pad_and_mask_int64", PadAndMaskAs<int64_t>);
  module.def("order", [](size_t count, const Numbers& key) {
    Random random(Key::Of(key).value());
    const std::vector<size_t> order = Order(count, &random);
    return Array<size_t>(std::ssize(order), order.data());
  });
  module.def("encode_tf_records", EncodeBatch);
  module.def("decode_tf_records", DecodeBatch);
}

}  // namespace bertprep::python
