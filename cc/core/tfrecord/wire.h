#ifndef BERTPREP_CC_CORE_TFRECORD_WIRE_H_
#define BERTPREP_CC_CORE_TFRECORD_WIRE_H_

// Reads protobuf's wire format from untrusted bytes. The core does not link
// protobuf, since its version would have to match TensorFlow's.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace bertprep::wire {

struct Field {
  uint64_t number;
  // The encoded value, without the tag or a length prefix.
  std::string_view bytes;
  bool is_delimited;
  bool is_fixed;  // Whether the wire type is fixed32 or fixed64.
};

inline std::optional<uint64_t> TakeVarint(std::string_view& rest) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64 && !rest.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(rest.front());
    rest.remove_prefix(1);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  return std::nullopt;
}

inline std::optional<Field> TakeField(std::string_view& rest) {
  enum Type : uint8_t {
    kVarint = 0,
    kFixed64 = 1,
    kDelimited = 2,
    kFixed32 = 5
  };
  const std::optional<uint64_t> tag = TakeVarint(rest);
  if (!tag || *tag >> 3 == 0) return std::nullopt;
  const uint64_t type = *tag & 7;
  const bool is_fixed = type == kFixed32 || type == kFixed64;
  std::optional<uint64_t> size;
  if (is_fixed) {
    size = type == kFixed32 ? 4 : 8;
  } else if (type == kDelimited) {
    size = TakeVarint(rest);
  } else if (auto after = rest; type == kVarint && TakeVarint(after)) {
    size = rest.size() - after.size();
  }
  if (!size || *size > rest.size()) return std::nullopt;
  const std::string_view bytes = rest.substr(0, *size);
  rest.remove_prefix(*size);
  return Field{*tag >> 3, bytes, type == kDelimited, is_fixed};
}

// Calls `body` on each field of `message`. Returns false if the message is
// malformed, or as soon as `body` returns false.
template <typename Body>
bool ForEachField(std::string_view message, Body body) {
  while (!message.empty()) {
    const std::optional<Field> field = TakeField(message);
    if (!field || !body(*field)) return false;
  }
  return true;
}

// Calls `body` on the content of each field numbered `number`, which must be a
// message or a string. Returns false as ForEachField does.
template <typename Body>
bool ForEachMessage(std::string_view message, uint64_t number, Body body) {
  return ForEachField(message, [&](Field field) {
    return field.number != number || (field.is_delimited && body(field.bytes));
  });
}

}  // namespace bertprep::wire

#endif  // BERTPREP_CC_CORE_TFRECORD_WIRE_H_
