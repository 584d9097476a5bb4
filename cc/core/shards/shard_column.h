#ifndef BERTPREP_CC_CORE_SHARDS_SHARD_COLUMN_H_
#define BERTPREP_CC_CORE_SHARDS_SHARD_COLUMN_H_

// The examples of a shard that `prepare` wrote, held in memory to be shuffled.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "cc/core/base/buffer.h"

namespace bertprep {

using ValuesOut =
    std::variant<std::span<float>, std::span<int32_t>, std::span<int64_t>>;

// One feature of every example, in rows of equal width. Its values are held in
// the narrowest integers that fit, which makes a shard about a fifth of its
// size in int64. A float is held as the int32 that has its bits.
class ShardColumn {
 public:
  enum class Type : uint8_t { kFloat, kInt32, kInt64 };

  struct Shape {
    std::string name;
    Type type;
    size_t width;
    bool is_list;  // Whether each row holds a list. If not, `width` is 1.
  };

  explicit ShardColumn(Shape shape) : shape_(std::move(shape)) {}

  const Shape& shape() const { return shape_; }

  // Widens the column's integer type, if needed, to hold these values.
  void WidenFor(std::span<const int64_t> values);

  // Adds `count` values. `write` fills them in, through a span of the column's
  // current integer type.
  template <typename Write>
  void Append(size_t count, Write write) {
    std::visit(
        [&](auto& held) {
          write(std::span(held.Room(count), count));
          held.Commit(count);
        },
        held_);
  }
  void Append(std::span<const int64_t> values);

  void Reserve(size_t rows);

  // Copies the given rows to `out`, one after another. Refuses a row number out
  // of range.
  void Gather(std::span<const int64_t> rows, ValuesOut out) const;

  // Returns the sum of each of the given rows, modulo 2^32.
  std::vector<int64_t> RowSums(std::span<const int64_t> rows) const;

 private:
  template <typename T>
  void WidenTo();
  void CheckRows(std::span<const int64_t> rows) const;

  Shape shape_;
  size_t reserved_ = 0;
  std::variant<Buffer<int8_t>, Buffer<int16_t>, Buffer<int32_t>,
               Buffer<int64_t>>
      held_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_SHARDS_SHARD_COLUMN_H_
