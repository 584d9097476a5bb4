#ifndef BERTPREP_CC_CORE_SHARDS_SHARD_BYTES_H_
#define BERTPREP_CC_CORE_SHARDS_SHARD_BYTES_H_

// Reads the bytes of a shard, and refuses any that are missing or malformed.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "cc/core/base/error.h"
#include "cc/core/tfrecord/wire.h"

namespace bertprep::shard_bytes {

inline void Require(bool holds) {
  if (!holds) [[unlikely]] {
    RefuseWith("its examples are not those that its manifest describes.");
  }
}

inline std::string_view Take(std::string_view& rest, size_t size) {
  Require(size <= rest.size());
  const std::string_view taken = rest.substr(0, size);
  rest.remove_prefix(size);
  return taken;
}

// Takes a little-endian integer of up to eight bytes.
inline uint64_t TakeFixed(std::string_view& rest, size_t size) {
  uint64_t value = 0;
  for (int shift = 0; const uint8_t byte : Take(rest, size)) {
    value |= uint64_t{byte} << shift;
    shift += 8;
  }
  return value;
}

inline uint64_t TakeVarint(std::string_view& rest) {
  const std::optional<uint64_t> value = wire::TakeVarint(rest);
  Require(value.has_value());
  return value.value_or(0);
}

}  // namespace bertprep::shard_bytes

#endif  // BERTPREP_CC_CORE_SHARDS_SHARD_BYTES_H_
