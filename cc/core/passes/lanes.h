#ifndef BERTPREP_CC_CORE_PASSES_LANES_H_
#define BERTPREP_CC_CORE_PASSES_LANES_H_

// Each pass is written once, as a template on a back end's `Lanes`. Arithmetic,
// comparisons and `?:` work lane by lane on the compiler's own vector types. A
// comparison gives flags: lanes of all ones or all zeros. `Lanes` has the rest:
//
//   kCount                   How many 32-bit lanes a vector has.
//   Ints, Unsigned           That vector, as int32_t and uint32_t.
//   Bytes, Octets            The same, as int8_t and uint8_t.
//   Bits(flags)              A bit for each lane of Ints or Bytes, from bit 0.
//   Numbers(bits)            The numbers of the lanes that `bits` names.
//   Compress(ints, bits)     Those lanes, moved to the front.
//   Gather(base, offsets)    For each of kCount offsets in memory, the four
//                            bytes at `base + offset`.
//   GatherQuads(base, offsets, parts)
//                            The same for sixteen bytes, in four vectors.
//
// A back end compiles the passes for instructions that the processor may lack.
// The linker keeps one copy of an inline function, so none that other files
// share may be compiled that way. Hence a back end includes shared_code.h
// before it turns its instructions on, the passes include nothing else, and all
// that they define depends on `Lanes`, which is private to the back end's file.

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
