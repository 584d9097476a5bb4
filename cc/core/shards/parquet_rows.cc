#include "cc/core/shards/parquet_rows.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "cc/core/base/bytes.h"
#include "cc/core/shards/parquet_pages.h"
#include "cc/core/shards/shard_bytes.h"

namespace bertprep {
namespace {

using shard_bytes::Require;
using shard_bytes::Take;
using shard_bytes::TakeFixed;
using shard_bytes::TakeVarint;

std::vector<int64_t> PlainValues(const ParquetPage& page,
                                 ShardColumn::Type type) {
  const size_t size = type == ShardColumn::Type::kInt64 ? 8 : 4;
  Require(page.values.size() == page.count * size);
  std::vector<int64_t> values(page.count);
  for (size_t i = 0; i < values.size(); ++i) {
    const uint64_t bits = Load64(page.values.data() + i * size);
    values[i] =
        size == 8 ? static_cast<int64_t>(bits) : static_cast<int32_t>(bits);
  }
  return values;
}

// Decodes dictionary indexes in Parquet's hybrid of run-length encoding and
// bit-packing, and writes their values to `out`.
template <typename T>
void LookUpIndexes(std::string_view runs, std::span<const int64_t> dictionary,
                   std::span<T> out) {
  const size_t bits = TakeFixed(runs, 1);
  // Padding the table to every possible index spares a check for each value.
  Require(bits < 32 && (size_t{1} << bits) <= 2 * dictionary.size());
  std::vector<T> table(std::max(dictionary.size(), size_t{1} << bits));
  std::ranges::copy(dictionary, table.begin());
  const auto value_at = [values = table.data(), mask = LowBits(bits)](
                            const char* bytes, size_t bit) {
    return values[Load64(bytes + bit / 8) >> bit % 8 & mask];
  };
  while (!out.empty()) {
    const uint64_t header = TakeVarint(runs);
    const size_t length = static_cast<uint32_t>(header >> 1);
    // In a bit-packed run, `length` counts groups of eight indexes.
    const bool is_packed = (header & 1) != 0;
    const char* const bytes =
        Take(runs, is_packed ? length * bits : (bits + 7) / 8).data();
    const size_t count = std::min(is_packed ? length * 8 : length, out.size());
    T* const values = out.data();
    if (is_packed) {
      for (size_t i = 0; i < count; ++i) values[i] = value_at(bytes, i * bits);
    } else {
      std::fill_n(values, count, value_at(bytes, 0));
    }
    out = out.subspan(count);
  }
}

}  // namespace

void DecodeParquetChunk(std::string_view chunk, size_t rows,
                        ShardColumn& column) {
  const ShardColumn::Shape& shape = column.shape();
  if (shape.width == 0) return;
  std::vector<int64_t> dictionary;
  size_t missing = rows * shape.width;
  while (!chunk.empty()) {
    const ParquetPage page = TakeParquetPage(chunk, shape.is_list);
    if (page.kind == ParquetPage::Kind::kDictionary) {
      dictionary = PlainValues(page, shape.type);
      column.WidenFor(dictionary);
      continue;
    }
    Require(page.count <= missing);
    missing -= page.count;
    if (page.kind == ParquetPage::Kind::kPlainValues) {
      column.Append(PlainValues(page, shape.type));
    } else if (page.count > 0) {
      column.Append(page.count, [&](auto out) {
        LookUpIndexes(page.values, dictionary, out);
      });
    }
  }
  Require(missing == 0);
}

}  // namespace bertprep
