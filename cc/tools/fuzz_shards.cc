// Fuzzes the readers of shards. TFRecords that were written must give back
// their values, and any bytes as TFRecords or Parquet must be refused or read.

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "cc/core/base/buffer.h"
#include "cc/core/base/bytes.h"
#include "cc/core/shards/parquet_pages.h"
#include "cc/core/shards/parquet_rows.h"
#include "cc/core/shards/shard_column.h"
#include "cc/core/shards/tfrecord_rows.h"
#include "cc/core/tfrecord/columns.h"

namespace bertprep {
namespace {

constexpr size_t kSettingBytes = 4;
constexpr std::array<int64_t, 2> kBothRows = {0, 1};
using Settings = std::span<const uint8_t>;

void Require(bool holds) {
  if (!holds) std::abort();
}

// Returns the values of the one column that `decode` fills.
template <typename Decode>
std::vector<int64_t> Decoded(size_t rows, size_t width, Decode decode) {
  ShardColumn column({"ids", ShardColumn::Type::kInt64, width, false});
  decode(column);
  std::vector<int64_t> values(rows * width);
  column.Gather(std::span(kBothRows).first(rows), std::span(values));
  return values;
}

template <typename Body>
void AllowRefusal(Body body) {
  try {
    body();
  } catch (const std::invalid_argument&) {
    return;
  }
}

void FuzzTfRecords(Settings settings, std::string_view bytes) {
  std::vector<int64_t> values;
  for (const uint8_t byte : bytes) {
    values.push_back(static_cast<int64_t>(uint64_t{byte} << settings[1] % 64));
  }
  const size_t rows = values.size() % 2 == 0 ? 2 : 1;
  const Buffer<char> encoded = EncodeTfRecords(
      std::array{Column{"ids", std::span<const int64_t>(values)}}, rows);
  std::vector<char> records(encoded.span().begin(), encoded.span().end());
  const auto decode = [&] {
    const std::string_view view(records.data(), records.size());
    return Decoded(rows, values.size() / rows, [&](ShardColumn& column) {
      DecodeTfRecords(view, rows, {&column, 1});
      Require(SizeOfTfRecords(view, rows) == view.size());
    });
  };
  Require(decode() == values);
  if (settings[0] % 4 == 0) records = {bytes.begin(), bytes.end()};
  records[settings[2] * records.size() / 256] = static_cast<char>(settings[3]);
  AllowRefusal(decode);
}

std::string Varint(size_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

// A page whose content is one literal of Snappy.
std::string Page(int type, int encoding, size_t count,
                 std::string_view content) {
  const auto field = [](size_t value) { return '\x15' + Varint(2 * value); };
  std::string compressed = Varint(content.size()) + '\xFC';
  for (int shift = 0; shift < 32; shift += 8) {
    compressed += static_cast<char>((content.size() - 1) >> shift);
  }
  compressed += content;
  return field(type) + field(content.size()) + field(compressed.size()) +
         '\x2C' + field(count) + field(encoding) + std::string(2, '\0') +
         compressed;
}

void FuzzParquet(Settings settings, std::string_view bytes) {
  const size_t width = 1 + settings[1];
  const auto decode = [&](std::string_view chunk) {
    const std::vector<char> exact(chunk.begin(), chunk.end());
    return Decoded(2, width, [&](ShardColumn& column) {
      DecodeParquetChunk({exact.data(), exact.size()}, 2, column);
    });
  };
  AllowRefusal([&] { decode(bytes); });
  AllowRefusal(
      [&] { DecompressSnappy(bytes, static_cast<uint8_t>(bytes[0])); });

  // Sound headers lead the fuzzer on to the runs of indexes.
  const std::string no_levels(4, '\0');
  const std::string start = Page(2, 0, 2, "0123456789abcdef");
  const std::string indexes = Page(0, 8, width, no_levels + std::string(bytes));
  const std::string plain =
      Page(0, 0, width, no_levels + std::string(8 * width, 1));
  Require(decode(start + plain + plain).back() == InEveryByte(1));
  AllowRefusal([&] {
    Require(decode(start + indexes + plain).front() ==
            decode(start + plain + indexes)[width]);
  });
}

}  // namespace
}  // namespace bertprep

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using bertprep::kSettingBytes;
  if (size <= kSettingBytes) return 0;
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  (data[0] % 2 == 0 ? bertprep::FuzzTfRecords : bertprep::FuzzParquet)(
      {data, kSettingBytes}, input.substr(kSettingBytes));
  return 0;
}
