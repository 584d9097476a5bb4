#ifndef BERTPREP_CC_CORE_PASSES_ROW_PASSES_H_
#define BERTPREP_CC_CORE_PASSES_ROW_PASSES_H_

// The SIMD loops over a row of model inputs, which RowBackend describes. Rows
// are short, so a mispredicted end of a loop costs as much as the loop itself.
// Each loop therefore runs equally often for most rows of a batch.

#include "cc/core/passes/vectors.h"

namespace bertprep::passes {

template <typename Lanes, typename T>
void FillRange(uint32_t begin, uint32_t end, T value, std::span<T> row) {
  const auto size = static_cast<uint32_t>(row.size());
  for (uint32_t i = 0; i < size; ++i)
    row[i] = i - begin < end - begin ? value : 0;
}

// Loads a vector of ids, narrowed to 32 bits.
template <typename Lanes, typename T>
Lanes::Unsigned LoadIds(const T* ids) {
  using Wide = VectorOf<T, Lanes::kCount>::Type;
  return __builtin_convertvector(
      reinterpret_cast<const Unaligned<Wide>*>(ids)->vector,
      typename Lanes::Unsigned);
}

template <typename Lanes, typename T>
size_t PartitionPositions(std::span<const T> row, size_t length,
                          IdInterval interval, int32_t* inside,
                          int32_t* outside) {
  constexpr size_t kBlock = 64;
  const int32_t* const first_inside = inside;
  const size_t end = std::min((length + kBlock - 1) / kBlock * kBlock,
                              row.size() - row.size() % Lanes::kCount);
  auto positions = LaneNumbers<Lanes>();
  for (size_t i = 0; i < end; i += Lanes::kCount, positions += Lanes::kCount) {
    const uint32_t live = Lanes::Bits(positions < static_cast<int32_t>(length));
    const uint32_t is_inside =
        Lanes::Bits(LoadIds<Lanes>(&row[i]) - interval.first < interval.size);
    StoreChosen<Lanes>(positions, live & is_inside, inside);
    StoreChosen<Lanes>(positions, live & ~is_inside, outside);
    inside += std::popcount(live & is_inside);
    outside += std::popcount(live & ~is_inside);
  }
  for (size_t i = end; i < length; ++i) {
    int32_t*& list = interval.Has(row[i]) ? inside : outside;
    *list++ = static_cast<int32_t>(i);
  }
  return inside - first_inside;
}

template <typename Lanes>
size_t TakeBits(std::span<uint64_t> words, int32_t* positions) {
  int32_t count = 0;
  for (size_t i = 0; i < words.size(); ++i) {
    count += ListBits<Lanes>(std::exchange(words[i], 0),
                             static_cast<int32_t>(64 * i), positions + count);
  }
  return count;
}

template <typename Lanes>
constexpr RowBackend RowBackendOf() {
  return {
      {FillRange<Lanes, int32_t>, FillRange<Lanes, int64_t>,
       FillRange<Lanes, float>},
      {PartitionPositions<Lanes, int32_t>, PartitionPositions<Lanes, int64_t>},
      TakeBits<Lanes>};
}

}  // namespace bertprep::passes

#endif  // BERTPREP_CC_CORE_PASSES_ROW_PASSES_H_
