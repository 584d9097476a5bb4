#ifndef BERTPREP_CC_CORE_PASSES_LANES_H_
#define BERTPREP_CC_CORE_PASSES_LANES_H_

// The SIMD interface of the tokenizer's passes. Each pass is written once, as a
// template on a back end's `Lanes` type. Arithmetic, comparisons and `?:` use
// the compiler's vector extensions, in which a comparison gives flags: lanes of
// all ones or all zeros. `Lanes` supplies the other operations:
//
//   kCount                   How many 32-bit lanes a vector has.
//   Ints, Unsigned           The vector types of int32_t and uint32_t.
//   Bytes, Octets            The vector types of int8_t and uint8_t.
//   Bits(flags)              One bit for each lane of Ints or Bytes (movemask).
//   Numbers(bits)            The indexes of the set bits, as a vector.
//   Compress(ints, bits)     The lanes whose bits are set, moved to the front.
//   Gather(base, offsets)    Loads four bytes at `base + offsets[i]` into each
//                            lane i.
//   GatherQuads(base, offsets, parts)
//                            Loads sixteen bytes at `base + offsets[i]` into
//                            lane i of the four vectors `parts`.
//
// A back end compiles the passes for instructions that the processor may lack.
// The linker keeps only one copy of an inline function, so a function that
// other files share must never be compiled for those instructions. Three rules
// ensure that. A back end includes shared_code.h before it enables its
// instructions. The passes include no other shared header. And everything that
// they define depends on `Lanes`, which is private to the back end's file.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>

#include "cc/core/base/bytes.h"
#include "cc/core/base/utf8.h"
#include "cc/core/passes/model.h"
#include "cc/core/passes/window.h"

namespace bertprep {

// The shuffle table behind `Compress`: row `bits` lists, in order, the lanes
// whose bits are set. For a byte shuffle, each lane is given as the indexes of
// its `kParts` bytes.
template <typename Index, size_t kCount, size_t kParts = 1>
alignas(64) inline constexpr auto kChosenLanes = [] {
  std::array<std::array<Index, kCount * kParts>, 1 << kCount> table = {};
  for (size_t bits = 0; bits < table.size(); ++bits) {
    for (size_t part = 0, size = 0; part < kCount * kParts; ++part) {
      if ((bits >> part / kParts & 1) != 0) table[bits][size++] = part;
    }
  }
  return table;
}();

template <typename T, size_t kCount>
struct VectorOf {
  using Type [[gnu::vector_size(kCount * sizeof(T))]] = T;
};

// Loads the unaligned int32 at `base + offset`, for back ends that emulate a
// gather one lane at a time.
inline int32_t IntAt(const void* base, uint32_t offset) {
  int32_t value = 0;
  std::memcpy(&value, static_cast<const char*>(base) + offset, sizeof value);
  return value;
}

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_PASSES_LANES_H_
