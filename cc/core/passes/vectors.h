#ifndef BERTPREP_CC_CORE_PASSES_VECTORS_H_
#define BERTPREP_CC_CORE_PASSES_VECTORS_H_

// Vector helpers that several passes share, built on the operations of `Lanes`.

#include "cc/core/passes/lanes.h"

namespace bertprep::passes {

// Allows unaligned vector loads and stores. memcpy would not do, because GCC
// splits it up for a vector wider than the default target's.
template <typename Vector>
struct [[gnu::packed, gnu::may_alias]] Unaligned {
  Vector vector;
};

template <typename Lanes, typename Vector = Lanes::Ints>
Vector Load(const void* from) {
  return static_cast<const Unaligned<Vector>*>(from)->vector;
}

template <typename Lanes, typename Vector>
void Store(Vector vector, void* to) {
  static_cast<Unaligned<Vector>*>(to)->vector = vector;
}

// Copies `count` items in whole blocks of kBytes, so it may write past them,
// but a typical count needs no branch. Returns `to + count`.
template <typename Lanes, size_t kBytes, typename T>
T* CopyBlocks(const T* from, int32_t count, T* to) {
  constexpr int32_t kStep = sizeof(typename Lanes::Ints) / sizeof(T);
  constexpr int32_t kBlock = kBytes / sizeof(T);
  static_assert(size_t{kBlock} <= Window::kSlack && kBlock % kStep == 0);
  int32_t done = 0;
  do {
#pragma GCC unroll 8
    for (int32_t i = 0; i < kBlock; i += kStep)
      Store<Lanes>(Load<Lanes>(from + done + i), to + done + i);
    done += kBlock;
  } while (done < count);
  return to + count;
}

// Returns the vector {0, 1, 2, ...}.
template <typename Lanes>
Lanes::Ints LaneNumbers() {
  static constexpr std::array<int32_t, 16> kNumbers = {
      0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return Load<Lanes>(kNumbers.data());
}

// Returns the minimum of the vector's lanes.
template <typename Lanes, typename Vector>
int32_t Least(Vector all) {
  // Compilers turn these lists into shuffles. g++ 11 has no builtin for them.
  if constexpr (sizeof all == 64) {
    using Half [[gnu::vector_size(32)]] = int32_t;
    const Half low = {all[0], all[1], all[2], all[3],
                      all[4], all[5], all[6], all[7]};
    const Half high = {all[8],  all[9],  all[10], all[11],
                       all[12], all[13], all[14], all[15]};
    return Least<Lanes>(low < high ? low : high);
  } else if constexpr (sizeof all == 32) {
    using Half [[gnu::vector_size(16)]] = int32_t;
    const Half low = {all[0], all[1], all[2], all[3]};
    const Half high = {all[4], all[5], all[6], all[7]};
    return Least<Lanes>(low < high ? low : high);
  } else {
    Vector other = {all[2], all[3], all[0], all[1]};
    all = all < other ? all : other;
    other = Vector{all[1], all[0], all[3], all[2]};
    return (all < other ? all : other)[0];
  }
}

// Returns a bit mask of the lanes that hold real items, when `left` items
// remain in a loop.
template <typename Lanes>
uint32_t LiveBits(int32_t left) {
  return (uint32_t{1} << std::min<int32_t>(left, Lanes::kCount)) - 1;
}

// Stores the lanes selected by `bits` contiguously at `to`. It writes a whole
// vector, so garbage follows them.
template <typename Lanes>
void StoreChosen(typename Lanes::Ints values, uint32_t bits, int32_t* to) {
  Store<Lanes>(Lanes::Compress(values, bits), to);
}

// Writes `first + i` to `list` for each set bit i of a lane mask, and returns
// how many. It writes a whole vector, so garbage follows them.
template <typename Lanes>
int32_t ListLanes(uint32_t bits, int32_t first, int32_t* list) {
  Store<Lanes>(Lanes::Numbers(bits) + first, list);
  return std::popcount(bits);
}

// Writes `first + i` to `list` for each set bit i of a 64-bit mask, and returns
// how many. Up to a vector of garbage follows them.
template <typename Lanes>
int32_t ListBits(uint64_t bits, int32_t first, int32_t* list) {
  int32_t* end = list;
  auto firsts = typename Lanes::Ints{} + first;
#pragma GCC unroll 16
  for (int i = 0; i < 64; i += Lanes::kCount, firsts += Lanes::kCount) {
    const uint32_t some = bits >> i & ((1 << Lanes::kCount) - 1);
    Store<Lanes>(Lanes::Numbers(some) + firsts, end);
    end += std::popcount(uint64_t{some});
  }
  return static_cast<int32_t>(end - list);
}

}  // namespace bertprep::passes

#endif  // BERTPREP_CC_CORE_PASSES_VECTORS_H_
