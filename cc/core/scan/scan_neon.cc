#include "cc/core/scan/ascii_words.h"
#include "cc/core/scan/scan.h"

#ifdef __aarch64__

#include <arm_neon.h>

namespace bertprep {
namespace {

uint8x16_t InRange(uint8x16_t bytes, char first, char last) {
  return vcleq_u8(bytes - vdupq_n_u8(first), vdupq_n_u8(last - first));
}

// NEON has no movemask: give each flag its bit, and add neighbours pairwise.
uint64_t ToBits(const uint8x16x4_t& flags) {
  const uint8x16_t bits = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201));
  const uint8x16_t fours =
      vpaddq_u8(vpaddq_u8(flags.val[0] & bits, flags.val[1] & bits),
                vpaddq_u8(flags.val[2] & bits, flags.val[3] & bits));
  return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(fours, fours)), 0);
}

ChunkClasses Scan(const char* chunk, bool lower_case, char* folded) {
  uint8x16x4_t letters;
  uint8x16x4_t printable;
  uint8x16x4_t spaces;
  for (size_t i = 0; i < 4; ++i) {
    const uint8x16_t bytes =
        vld1q_u8(reinterpret_cast<const uint8_t*>(chunk) + 16 * i);
    const uint8x16_t small =
        bytes | (InRange(bytes, 'A', 'Z') & vdupq_n_u8(0x20));
    vst1q_u8(reinterpret_cast<uint8_t*>(folded) + 16 * i,
             lower_case ? small : bytes);

    letters.val[i] = InRange(small, 'a', 'z') | InRange(bytes, '0', '9');
    printable.val[i] = InRange(bytes, '!', '~');
    spaces.val[i] = InRange(bytes, ' ', ' ') | InRange(bytes, '\t', '\n') |
                    InRange(bytes, '\r', '\r');
  }
  return {ToBits(letters), ToBits(printable), ToBits(spaces)};
}

[[gnu::flatten]] size_t Take(const TextJob& job, size_t pos) {
  return TakeAsciiWords<Scan>(job, pos);
}

}  // namespace

const Backend kNeonBackend = {"neon", Scan, Take};

}  // namespace bertprep

#endif  // __aarch64__
