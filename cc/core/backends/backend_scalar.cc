// The portable back end. It uses no intrinsics, only the compiler's generic
// vectors of four lanes.

#include "cc/core/backends/passes.h"
#include "cc/core/backends/shared_code.h"

namespace bertprep {
namespace {

struct ScalarLanes {
  static constexpr int kCount = 4;
  using Ints [[gnu::vector_size(16)]] = int32_t;
  using Unsigned [[gnu::vector_size(16)]] = uint32_t;
  using Bytes [[gnu::vector_size(16)]] = int8_t;
  using Octets [[gnu::vector_size(16)]] = uint8_t;

  static uint32_t Bits(Ints flags) {
    flags &= Ints{1, 2, 4, 8};
    return flags[0] | flags[1] | flags[2] | flags[3];
  }
  static uint64_t Bits(Bytes flags) {
    uint64_t bits = 0;
    const auto halves = std::bit_cast<std::array<uint64_t, 2>>(flags);
    for (size_t i = 0; i < halves.size(); ++i) {
      // The multiplication moves the high bits of eight bytes into the top
      // byte.
      const uint64_t tops = halves[i] & InEveryByte(0x80);
      bits |= tops * 0x0002040810204081 >> 56 << 8 * i;
    }
    return bits;
  }

  static Ints Numbers(uint32_t bits) {
    return std::bit_cast<Ints>(kChosenLanes<int32_t, kCount>[bits]);
  }

  static Ints Compress(Ints values, uint32_t bits) {
    const auto& order = kChosenLanes<uint8_t, kCount>[bits];
    return Ints{values[order[0]], values[order[1]], values[order[2]],
                values[order[3]]};
  }

  static Ints Gather(const void* base, const int32_t* offsets) {
    return Ints{IntAt(base, offsets[0]), IntAt(base, offsets[1]),
                IntAt(base, offsets[2]), IntAt(base, offsets[3])};
  }

  static void GatherQuads(const void* base, const int32_t* offsets,
                          Ints* parts) {
    for (size_t i = 0; i < 4; ++i) {
      parts[i] = Gather(static_cast<const char*>(base) + 4 * i, offsets);
    }
  }
};

}  // namespace

constexpr Backend kScalarBackend = passes::BackendOf<ScalarLanes>("scalar");

}  // namespace bertprep
