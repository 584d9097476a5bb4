#include "cc/core/tfrecord/example_proto.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "cc/core/tfrecord/example_fields.h"

namespace bertprep {
namespace {

constexpr size_t kMaxVarintBytes = 10;

char* WriteVarint(uint64_t value, char* out) {
  for (; value >= 0x80; value >>= 7) *out++ = static_cast<char>(value | 0x80);
  *out++ = static_cast<char>(value);
  return out;
}

// Writes the varint of a value below 2^21 without branching, and returns its
// end. It always stores four bytes.
char* WriteShortVarint(uint32_t value, char* out) {
  const auto has_second = static_cast<uint32_t>(value >= 1 << 7);
  const auto has_third = static_cast<uint32_t>(value >= 1 << 14);
  const uint32_t bytes = (value & 0x7F) | (value << 1 & 0x7F00) |
                         (value << 2 & 0x7F0000) | has_second << 7 |
                         has_third << 15;
  std::memcpy(out, &bytes, sizeof bytes);
  return out + 1 + has_second + has_third;
}

// Returns the encoded size of a length-delimited field with `size` bytes of
// content, including its tag and length.
size_t FieldSize(size_t size) {
  return 1 + (std::bit_width(size | 1) + 6) / 7 + size;
}

void StartField(int number, size_t size, Buffer<char>& out) {
  out.Append(static_cast<char>(number << 3 | 2));
  char* const begin = out.Room(kMaxVarintBytes);
  out.Commit(WriteVarint(size, begin) - begin);
}

void AppendField(int number, std::span<const char> content, Buffer<char>& out) {
  StartField(number, content.size(), out);
  out.Extend(content);
}

}  // namespace

template <typename T>
void ExampleProto::Add(std::string_view name, std::span<const T> values) {
  char* const begin = varints_.Room(values.size() * kMaxVarintBytes);
  char* end = begin;
  uint64_t bits = 0;
  for (const int64_t value : values) bits |= value;
  // Each value is a one-byte varint, as in attention masks and segment ids.
  if (bits < 1 << 7) {
    end = std::ranges::copy(values, begin).out;
  } else if (bits < 1 << 21) {
    for (const T value : values) end = WriteShortVarint(value, end);
  } else {
    for (const int64_t value : values) end = WriteVarint(value, end);
  }
  AddFeature(name, kInt64List, {begin, end});
}

void ExampleProto::Add(std::string_view name, std::span<const float> values) {
  AddFeature(
      name, kFloatList,
      {reinterpret_cast<const char*>(values.data()), values.size_bytes()});
}

void ExampleProto::AddFeature(std::string_view name, int list_field,
                              std::span<const char> packed) {
  const size_t list = FieldSize(packed.size());
  const size_t feature = FieldSize(list);
  StartField(1, FieldSize(name.size()) + FieldSize(feature), features_);
  AppendField(1, name, features_);
  StartField(kEntryValue, feature, features_);
  StartField(list_field, list, features_);
  AppendField(1, packed, features_);
}

std::string_view ExampleProto::Finish() {
  example_.Truncate(0);
  AppendField(1, features_.span(), example_);
  features_.Truncate(0);
  return {example_.span().data(), example_.size()};
}

template void ExampleProto::Add(std::string_view, std::span<const int32_t>);
template void ExampleProto::Add(std::string_view, std::span<const int64_t>);

}  // namespace bertprep
