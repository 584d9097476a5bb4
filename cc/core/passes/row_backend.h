#ifndef BERTPREP_CC_CORE_PASSES_ROW_BACKEND_H_
#define BERTPREP_CC_CORE_PASSES_ROW_BACKEND_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <tuple>

namespace bertprep {

// The `size` consecutive ids from `first` on.
struct IdInterval {
  uint32_t first = 0;
  uint32_t size = 0;

  bool Has(int64_t id) const {
    return static_cast<uint32_t>(id) - first < size;
  }
};

// The loops that pad and mask rows, compiled for one instruction set.
struct RowBackend {
  // A list of positions needs this many spare items at its end, since whole
  // vectors are stored in it.
  static constexpr size_t kSlack = 16;

  template <typename T>
  using Filler = void (*)(uint32_t, uint32_t, T, std::span<T>);
  template <typename T>
  using Partitioner = size_t (*)(std::span<const T>, size_t, IdInterval,
                                 int32_t*, int32_t*);

  // Writes `value` from `begin` up to `end` of `row`, and zeros elsewhere.
  template <typename T>
  void FillRange(size_t begin, size_t end, T value, std::span<T> row) const {
    std::get<Filler<T>>(fillers)(begin, end, value, row);
  }

  // Lists each of the first `length` positions of `row` in `inside` if its id
  // is in `interval`, and otherwise in `outside`. Returns how many are inside.
  template <typename T>
  size_t PartitionPositions(std::span<const T> row, size_t length,
                            IdInterval interval, int32_t* inside,
                            int32_t* outside) const {
    return std::get<Partitioner<T>>(partitioners)(row, length, interval, inside,
                                                  outside);
  }

  std::tuple<Filler<int32_t>, Filler<int64_t>, Filler<float>> fillers;
  std::tuple<Partitioner<int32_t>, Partitioner<int64_t>> partitioners;
  // Lists the set bits of `words` in rising order, clears them, and returns
  // their count.
  size_t (*take_bits)(std::span<uint64_t> words, int32_t* positions);
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_PASSES_ROW_BACKEND_H_
