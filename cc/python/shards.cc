#include "cc/python/shards.h"

#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "cc/core/base/error.h"
#include "cc/core/shards/parquet_rows.h"
#include "cc/core/shards/shard_bytes.h"
#include "cc/core/shards/shard_column.h"
#include "cc/core/shards/tfrecord_rows.h"
#include "cc/python/array_recycler.h"
#include "cc/python/outputs.h"
#include "cc/python/unlocked.h"

namespace bertprep::python {
namespace {

namespace py = pybind11;

struct ShardRows {
  // `batch` has an array of no rows for each column, to show its type and
  // width.
  explicit ShardRows(const py::dict& batch) {
    using Type = ShardColumn::Type;
    for (const auto [name, value] : batch) {
      const auto array = value.cast<py::array>();
      const Type integer = array.itemsize() == 4 ? Type::kInt32 : Type::kInt64;
      const bool is_list = array.ndim() > 1;
      columns.emplace_back(ShardColumn::Shape{
          name.cast<std::string>(),
          array.dtype().kind() == 'f' ? Type::kFloat : integer,
          is_list ? static_cast<size_t>(array.shape(1)) : 1, is_list});
    }
  }

  std::vector<ShardColumn> columns;
};

std::unique_ptr<ShardRows> OfTfRecords(std::string_view records,
                                       const py::dict& batch, size_t rows) {
  auto shard = std::make_unique<ShardRows>(batch);
  const Unlocked unlocked;
  for (ShardColumn& column : shard->columns) column.Reserve(rows);
  DecodeTfRecords(records, rows, shard->columns);
  return shard;
}

// The offset and size in the file of each column chunk of a Parquet row group.
using Chunks = std::vector<std::pair<size_t, size_t>>;
std::unique_ptr<ShardRows> OfParquet(
    std::string_view data, const std::vector<std::pair<size_t, Chunks>>& groups,
    const py::dict& batch) {
  auto shard = std::make_unique<ShardRows>(batch);
  const Unlocked unlocked;
  size_t total = 0;
  for (const auto& [rows, chunks] : groups) {
    shard_bytes::Require(chunks.size() == shard->columns.size());
    total += rows;
  }
  for (size_t i = 0; i < shard->columns.size(); ++i) {
    shard->columns[i].Reserve(total);
    for (const auto& [rows, chunks] : groups) {
      const auto [offset, size] = chunks[i];
      DecodeParquetChunk(data.substr(offset, size), rows, shard->columns[i]);
    }
  }
  return shard;
}

Array<int64_t> RowSums(const ShardRows& shard, size_t column,
                       const Array<int64_t>& rows) {
  const std::vector<int64_t> sums = [&] {
    const Unlocked unlocked;
    return shard.columns.at(column).RowSums(View(rows));
  }();
  return Array<int64_t>(std::ssize(sums), sums.data());
}

template <typename T>
ValuesOut NewOutput(const ShardColumn::Shape& column, size_t rows,
                    Outputs& outputs) {
  const char* const name = column.name.c_str();
  return column.is_list ? outputs.Matrix<T>(name, rows, column.width)
                        : outputs.Vector<T>(name, rows);
}

// Returns one batch made from `parts`, each a shard and the rows to take from
// it.
py::dict GatherShardRows(
    const std::vector<std::pair<const ShardRows*, Array<int64_t>>>& parts,
    ArrayRecycler* recycler) {
  using Type = ShardColumn::Type;
  size_t count = 0;
  for (const auto& [shard, rows] : parts) {
    if (shard == nullptr) Refuse("a shard is None.");
    count += rows.size();
  }
  const std::span<const ShardColumn> columns = parts.at(0).first->columns;
  Outputs outputs(recycler);
  std::vector<ValuesOut> rooms;
  for (const ShardColumn& each : columns) {
    const ShardColumn::Shape& column = each.shape();
    auto* const of_integers =
        column.type == Type::kInt32 ? NewOutput<int32_t> : NewOutput<int64_t>;
    auto* const make =
        column.type == Type::kFloat ? NewOutput<float> : of_integers;
    rooms.push_back(make(column, count, outputs));
  }
  {
    const Unlocked unlocked;
    for (size_t i = 0; i < columns.size(); ++i) {
      size_t done = 0;
      for (const auto& [shard, rows] : parts) {
        const size_t size = rows.size() * columns[i].shape().width;
        const auto part_of = [&](auto room) -> ValuesOut {
          return room.subspan(done, size);
        };
        shard->columns.at(i).Gather(View(rows), std::visit(part_of, rooms[i]));
        done += size;
      }
    }
  }
  return outputs.arrays();
}

}  // namespace

void DefineShards(py::module_& module) {
  py::class_<ShardRows>(module, "ShardRows")
      .def_static("of_tf_records", OfTfRecords)
      .def_static("of_parquet", OfParquet)
      .def("row_sums", RowSums);
  module.def("size_of_tf_records", SizeOfTfRecords, WhileUnlocked());
  module.def("gather_shard_rows", GatherShardRows);
}

}  // namespace bertprep::python
