#include "cc/core/backends/shared_code.h"

#ifdef __aarch64__

#include <arm_neon.h>

#include "cc/core/backends/passes.h"

namespace bertprep {
namespace {

struct NeonLanes {
  static constexpr int kCount = 4;
  using Ints [[gnu::vector_size(16)]] = int32_t;
  using Unsigned [[gnu::vector_size(16)]] = uint32_t;
  using Bytes [[gnu::vector_size(16)]] = int8_t;
  using Octets [[gnu::vector_size(16)]] = uint8_t;

  // NEON has no movemask instruction, so each lane keeps its own bit and the
  // lanes are summed.
  static uint32_t Bits(Ints flags) {
    return vaddvq_u32(uint32x4_t(flags & Ints{1, 2, 4, 8}));
  }
  static uint64_t Bits(Bytes flags) {
    const uint8x16_t bits =
        uint8x16_t(flags) & uint8x16_t(vdupq_n_u64(0x8040201008040201));
    return vaddvq_u16(uint16x8_t(vzip1q_u8(bits, vextq_u8(bits, bits, 8))));
  }

  static Ints Numbers(uint32_t bits) {
    return std::bit_cast<Ints>(kChosenLanes<int32_t, kCount>[bits]);
  }

  static Ints Compress(Ints values, uint32_t bits) {
    const auto& order = kChosenLanes<uint8_t, kCount, sizeof(int32_t)>[bits];
    return Ints(vqtbl1q_u8(uint8x16_t(values), vld1q_u8(order.data())));
  }

  static Ints Gather(const void* base, const int32_t* offsets) {
    return Ints{IntAt(base, offsets[0]), IntAt(base, offsets[1]),
                IntAt(base, offsets[2]), IntAt(base, offsets[3])};
  }

  static void GatherQuads(const void* base, const int32_t* offsets,
                          Ints* parts) {
    const auto row = [&](int lane) {
      return int32x4_t(
          vld1q_u8(static_cast<const uint8_t*>(base) + offsets[lane]));
    };
    const int32x4x2_t evens = vzipq_s32(row(0), row(2));
    const int32x4x2_t odds = vzipq_s32(row(1), row(3));
    parts[0] = Ints(vzip1q_s32(evens.val[0], odds.val[0]));
    parts[1] = Ints(vzip2q_s32(evens.val[0], odds.val[0]));
    parts[2] = Ints(vzip1q_s32(evens.val[1], odds.val[1]));
    parts[3] = Ints(vzip2q_s32(evens.val[1], odds.val[1]));
  }
};

}  // namespace

constexpr Backend kNeonBackend = passes::BackendOf<NeonLanes>("neon");

}  // namespace bertprep

#endif  // __aarch64__
