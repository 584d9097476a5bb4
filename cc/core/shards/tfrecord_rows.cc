#include "cc/core/shards/tfrecord_rows.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "cc/core/base/bytes.h"
#include "cc/core/shards/shard_bytes.h"

namespace bertprep {
namespace {

using shard_bytes::Require;
using shard_bytes::Take;
using shard_bytes::TakeVarint;

constexpr size_t kCrcBytes = 4;
constexpr size_t kRecordHeaderBytes = sizeof(uint64_t) + kCrcBytes;

// Every field of an example is delimited by its length.
std::string_view TakeField(std::string_view& rest) {
  Take(rest, 1);
  return Take(rest, TakeVarint(rest));
}

// Sets a bit for each of up to 64 bytes that is the last of a varint.
uint64_t VarintEnds(std::string_view bytes) {
  uint64_t ends = 0;
  size_t i = 0;
  for (; i + 8 <= bytes.size(); i += 8) {
    const uint64_t high_bits = ~Load64(&bytes[i]) & InEveryByte(0x80);
    ends |= (high_bits * 0x0002040810204081 >> 56) << i;
  }
  for (; i < bytes.size(); ++i)
    ends |= ((bytes[i] >> 7 & 1) ^ uint64_t{1}) << i;
  return ends;
}

// Reads up to three bytes past the varint, where the record has its CRC.
uint64_t VarintValue(std::string_view varint) {
  if (varint.size() > 3) return TakeVarint(varint);
  uint32_t bytes = 0;
  std::memcpy(&bytes, varint.data(), sizeof bytes);
  bytes &= (1U << 8 * varint.size()) - 1;
  return (bytes & 0x7F) | (bytes >> 1 & 0x3F80) | (bytes >> 2 & 0x1FC000);
}

// Decodes packed varints into `row`. It finds the ends of many varints first,
// so that decoding one does not wait for the length of the one before.
void UnpackVarints(std::string_view packed, std::span<int64_t> row) {
  size_t count = 0;
  size_t begin = 0;
  for (size_t base = 0; base < packed.size(); base += 64) {
    for (uint64_t ends = VarintEnds(packed.substr(base, 64)); ends != 0;
         ends &= ends - 1) {
      const size_t end = base + std::countr_zero(ends) + 1;
      Require(count < row.size());
      row[count++] =
          static_cast<int64_t>(VarintValue({&packed[begin], end - begin}));
      begin = end;
    }
  }
  Require(count == row.size() && begin == packed.size());
}

void AppendRow(std::string_view packed, std::vector<int64_t>& scratch,
               ShardColumn& column) {
  const size_t width = column.shape().width;
  const bool has_floats = column.shape().type == ShardColumn::Type::kFloat;
  // Every value is a one-byte varint, as in masks and segment ids.
  if (!has_floats && packed.size() == width) {
    column.Append(width, [&](auto out) {
      std::copy_n(reinterpret_cast<const int8_t*>(packed.data()), width,
                  out.data());
    });
    return;
  }
  if (scratch.size() < width) scratch.resize(width);
  const std::span<int64_t> row(scratch.data(), width);
  if (has_floats) {
    Require(packed.size() == width * sizeof(float));
    for (size_t i = 0; i < width; ++i) {
      int32_t bits = 0;
      std::memcpy(&bits, &packed[i * sizeof bits], sizeof bits);
      row[i] = bits;
    }
  } else {
    UnpackVarints(packed, row);
  }
  column.Append(row);
}

}  // namespace

std::optional<size_t> SizeOfTfRecords(std::string_view records, size_t count) {
  std::string_view rest = records;
  for (size_t i = 0; i < count; ++i) {
    constexpr size_t kFraming = kRecordHeaderBytes + kCrcBytes;
    if (rest.size() < kFraming ||
        Load64(rest.data()) > rest.size() - kFraming) {
      return std::nullopt;
    }
    rest.remove_prefix(kFraming + Load64(rest.data()));
  }
  return records.size() - rest.size();
}

void DecodeTfRecords(std::string_view records, size_t rows,
                     std::span<ShardColumn> columns) {
  std::vector<int64_t> scratch;
  for (size_t row = 0; row < rows; ++row) {
    const uint64_t length = Load64(Take(records, kRecordHeaderBytes).data());
    std::string_view example = Take(records, length);
    Take(records, kCrcBytes);
    std::string_view features = TakeField(example);
    for (ShardColumn& column : columns) {
      std::string_view entry = TakeField(features);
      Require(TakeField(entry) == column.shape().name);
      std::string_view feature = TakeField(entry);
      std::string_view list = TakeField(feature);
      AppendRow(TakeField(list), scratch, column);
    }
    Require(features.empty());
  }
  Require(records.empty());
}

}  // namespace bertprep
