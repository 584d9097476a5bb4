#include "cc/core/tfrecord/decoding.h"

#include <cstring>
#include <optional>
#include <type_traits>

#include "cc/core/base/bytes.h"
#include "cc/core/base/error.h"
#include "cc/core/tfrecord/wire.h"

namespace bertprep {
namespace {

void Require(bool holds) {
  if (!holds) Refuse("its records are not those that its manifest describes.");
}

std::string_view Take(std::string_view& rest, size_t size) {
  Require(size <= rest.size());
  const std::string_view taken = rest.substr(0, size);
  rest.remove_prefix(size);
  return taken;
}

uint64_t TakeVarint(std::string_view& rest) {
  const std::optional<uint64_t> value = wire::TakeVarint(rest);
  Require(value.has_value());
  return value.value_or(0);
}

// Removes a field from `rest` and returns its content. Every field that
// EncodeTfRecords writes has a one-byte tag and a length.
std::string_view TakeField(std::string_view& rest) {
  Take(rest, 1);
  return Take(rest, TakeVarint(rest));
}

template <typename T>
void TakeValues(std::string_view packed, std::span<T> row) {
  for (T& value : row) {
    if constexpr (std::is_same_v<T, float>) {
      std::memcpy(&value, Take(packed, sizeof value).data(), sizeof value);
    } else {
      value = static_cast<T>(TakeVarint(packed));
    }
  }
  Require(packed.empty());
}

}  // namespace

void DecodeTfRecords(std::string_view records, size_t rows,
                     std::span<const EmptyColumn> columns) {
  constexpr size_t kChecksumBytes = 4;
  for (size_t row = 0; row < rows; ++row) {
    const uint64_t size = Load64(Take(records, 8 + kChecksumBytes).data());
    std::string_view example = Take(records, size);
    Take(records, kChecksumBytes);
    std::string_view features = TakeField(example);
    for (const EmptyColumn& column : columns) {
      std::string_view entry = TakeField(features);
      Require(TakeField(entry) == column.name);
      std::string_view feature = TakeField(entry);
      std::string_view list = TakeField(feature);
      std::visit(
          [&](auto values) {
            const size_t width = values.size() / rows;
            TakeValues(TakeField(list), values.subspan(row * width, width));
          },
          column.values);
    }
    Require(features.empty());
  }
  Require(records.empty());
}

}  // namespace bertprep
