#include "cc/core/shards/parquet_pages.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>
#include <vector>

#include "cc/core/shards/shard_bytes.h"

namespace bertprep {
namespace {

using shard_bytes::Require;
using shard_bytes::Take;
using shard_bytes::TakeFixed;
using shard_bytes::TakeVarint;

// The integer fields of a Thrift struct, by their ids.
using ThriftIntegers = std::array<uint64_t, 5>;

// Takes a PageHeader, in Thrift's compact protocol. Returns its own integers,
// and those of the one struct inside it.
std::array<ThriftIntegers, 2> TakePageHeader(std::string_view& rest) {
  enum Type : uint8_t {
    kTrue = 1,
    kFalse = 2,
    kI32 = 5,
    kI64 = 6,
    kBinary = 8,
    kStruct = 12
  };
  std::array<ThriftIntegers, 2> levels = {};
  // The id of the last field of each struct that is open.
  for (std::vector<size_t> ids = {0}; !ids.empty();) {
    const uint64_t tag = TakeFixed(rest, 1);
    if (tag == 0) {
      ids.pop_back();
      continue;
    }
    // A field id delta of 0 marks Thrift's long form of a field header, which
    // no field of a PageHeader needs.
    Require(tag >> 4 != 0);
    const size_t id = ids.back() += tag >> 4;
    const uint64_t type = tag & 0xF;
    if (type == kI32 || type == kI64) {
      const uint64_t zigzag = TakeVarint(rest);
      if (ids.size() <= levels.size() && id < levels[0].size()) {
        levels[ids.size() - 1][id] = zigzag >> 1;
      }
    } else if (type == kBinary) {
      Take(rest, TakeVarint(rest));
    } else if (type == kStruct) {
      ids.push_back(0);
    } else {
      Require(type == kTrue || type == kFalse);
    }
  }
  return levels;
}

ParquetPage::Kind KindOfPage(uint64_t type, uint64_t encoding) {
  // These numbers are those of parquet.thrift.
  enum PageType : uint8_t { kDataPage = 0, kDictionaryPage = 2 };
  enum Encoding : uint8_t {
    kPlain = 0,
    kPlainDictionary = 2,
    kRleDictionary = 8
  };
  Require(type == kDataPage || type == kDictionaryPage);
  Require(encoding == kPlain || encoding == kPlainDictionary ||
          encoding == kRleDictionary);
  if (type == kDictionaryPage) return ParquetPage::Kind::kDictionary;
  return encoding == kPlain ? ParquetPage::Kind::kPlainValues
                            : ParquetPage::Kind::kIndexes;
}

// Copies `length` bytes to `out` from `distance` bytes before it. The two
// ranges may overlap. Writes up to 15 bytes too many.
void RepeatEarlier(char* out, size_t distance, size_t length) {
  const char* const source = out - distance;
  if (distance >= kSnappyPadding) {
    for (size_t i = 0; i < length; i += kSnappyPadding) {
      std::memcpy(out + i, source + i, kSnappyPadding);
    }
  } else {
    for (size_t i = 0; i < length; ++i) out[i] = source[i];
  }
}

}  // namespace

Buffer<char> DecompressSnappy(std::string_view compressed, size_t size) {
  // Snappy's highest compression ratio, rounded up: it encodes a copy of 64
  // bytes in 3.
  constexpr size_t kMaxRatio = 22;
  Require(TakeVarint(compressed) == size &&
          size <= compressed.size() * kMaxRatio);
  Buffer<char> bytes;
  char* const out = bytes.Room(size + kSnappyPadding);
  size_t done = 0;
  while (!compressed.empty()) {
    const uint64_t tag = TakeFixed(compressed, 1);
    size_t length = (tag >> 2) + 1;
    if ((tag & 3) == 0) {  // A literal.
      if (length > 60) length = TakeFixed(compressed, length - 60) + 1;
      const bool has_slack = compressed.size() >= kSnappyPadding;
      const char* const literal = Take(compressed, length).data();
      Require(length <= size - done);
      if (length <= kSnappyPadding && has_slack) {
        std::memcpy(out + done, literal, kSnappyPadding);
      } else {
        std::memcpy(out + done, literal, length);
      }
    } else {
      size_t distance = 0;
      if ((tag & 3) == 1) {
        length = (tag >> 2 & 7) + 4;
        distance = (tag >> 5) << 8 | TakeFixed(compressed, 1);
      } else {
        distance = (tag & 3) == 2 ? TakeFixed(compressed, 2)
                                  : TakeFixed(compressed, 4);
      }
      Require(distance > 0 && distance <= done && length <= size - done);
      RepeatEarlier(out + done, distance, length);
    }
    done += length;
  }
  Require(done == size);
  std::memset(out + size, 0, kSnappyPadding);
  bytes.Commit(size);
  return bytes;
}

ParquetPage TakeParquetPage(std::string_view& chunk, bool is_list) {
  enum HeaderField : uint8_t { kType = 1, kSize = 2, kCompressedSize = 3 };
  enum InnerField : uint8_t { kCount = 1, kEncoding = 2 };
  const auto [header, inner] = TakePageHeader(chunk);
  Require(inner[kCount] <= UINT32_MAX);
  const ParquetPage::Kind kind = KindOfPage(header[kType], inner[kEncoding]);
  Buffer<char> bytes =
      DecompressSnappy(Take(chunk, header[kCompressedSize]), header[kSize]);
  std::string_view values(bytes.span().data(), bytes.size());
  if (kind != ParquetPage::Kind::kDictionary) {
    if (is_list) Take(values, TakeFixed(values, 4));
    Take(values, TakeFixed(values, 4));
  }
  return {kind, inner[kCount], std::move(bytes), values};
}

}  // namespace bertprep
