#include "cc/core/shards/shard_column.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "cc/core/base/error.h"

namespace bertprep {
namespace {

template <typename From, typename To>
void Convert(const From* __restrict from, size_t count, To* __restrict to) {
  for (size_t i = 0; i < count; ++i) {
    if constexpr (std::is_same_v<To, float>) {
      to[i] = std::bit_cast<float>(static_cast<int32_t>(from[i]));
    } else {
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): int8_t is a number here.
      to[i] = static_cast<To>(from[i]);
    }
  }
}

// Copies the given rows to `out`. Shuffled rows are not in the CPU's cache, so
// each is prefetched several rows ahead.
template <typename From, typename To>
void GatherRows(const From* values, size_t width, std::span<const int64_t> rows,
                To* out) {
  constexpr size_t kRowsAhead = 8;
  constexpr size_t kLineValues = 64 / sizeof(From);
  const size_t prefetched = std::min(width, 8 * kLineValues);
  for (size_t i = 0; i < rows.size(); ++i) {
    const int64_t later = rows[std::min(i + kRowsAhead, rows.size() - 1)];
    for (size_t j = 0; j < prefetched; j += kLineValues) {
      __builtin_prefetch(values + later * width + j);
    }
    Convert(values + rows[i] * width, width, out + i * width);
  }
}

}  // namespace

template <typename T>
void ShardColumn::WidenTo() {
  Buffer<T> wider;
  std::visit(
      [&](const auto& held) {
        T* const room = wider.Room(std::max(held.size(), reserved_));
        Convert(held.span().data(), held.size(), room);
        wider.Commit(held.size());
      },
      held_);
  held_ = std::move(wider);
}

void ShardColumn::WidenFor(std::span<const int64_t> values) {
  // A value fits in n bits if its bits above the lowest n - 1 are all alike.
  uint64_t changes = 0;
  for (const uint64_t value : values) changes |= value ^ value << 1;
  const size_t bits = std::bit_width(changes);
  if (bits <= size_t{8} << held_.index()) return;
  if (bits <= 16) {
    WidenTo<int16_t>();
  } else if (bits <= 32) {
    WidenTo<int32_t>();
  } else {
    WidenTo<int64_t>();
  }
}

void ShardColumn::Append(std::span<const int64_t> values) {
  WidenFor(values);
  Append(values.size(),
         [&](auto out) { Convert(values.data(), values.size(), out.data()); });
}

void ShardColumn::Reserve(size_t rows) {
  reserved_ = rows * shape_.width;
  std::visit([&](auto& held) { held.Room(reserved_); }, held_);
}

void ShardColumn::CheckRows(std::span<const int64_t> rows) const {
  if (shape_.width == 0) return;
  const size_t count =
      std::visit([](const auto& held) { return held.size(); }, held_) /
      shape_.width;
  for (const int64_t row : rows) {
    if (row < 0 || std::cmp_greater_equal(row, count)) {
      Refuse("there is no row ", row, " among ", count, ".");
    }
  }
}

void ShardColumn::Gather(std::span<const int64_t> rows, ValuesOut out) const {
  CheckRows(rows);
  std::visit(
      [&](const auto& held, auto room) {
        if (room.size() != rows.size() * shape_.width) {
          Refuse("the output does not fit the column ", shape_.name, ".");
        }
        GatherRows(held.span().data(), shape_.width, rows, room.data());
      },
      held_, out);
}

std::vector<int64_t> ShardColumn::RowSums(std::span<const int64_t> rows) const {
  CheckRows(rows);
  std::vector<int64_t> sums;
  sums.reserve(rows.size());
  std::visit(
      [&](const auto& held) {
        for (const int64_t row : rows) {
          const auto own =
              held.span().subspan(row * shape_.width, shape_.width);
          uint32_t sum = 0;
          for (const auto value : own) sum += static_cast<uint32_t>(value);
          sums.push_back(sum);
        }
      },
      held_);
  return sums;
}

}  // namespace bertprep
