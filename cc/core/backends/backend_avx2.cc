#include "cc/core/backends/shared_code.h"

#ifdef __x86_64__

#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(                              \
    __attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt"))), \
    apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2,bmi,bmi2,lzcnt,popcnt")
#endif

#include "cc/core/backends/passes.h"

namespace bertprep {
namespace {

struct Avx2Lanes {
  static constexpr int kCount = 8;
  using Ints [[gnu::vector_size(32)]] = int32_t;
  using Unsigned [[gnu::vector_size(32)]] = uint32_t;
  using Bytes [[gnu::vector_size(32)]] = int8_t;
  using Octets [[gnu::vector_size(32)]] = uint8_t;

  static uint32_t Bits(Ints flags) { return _mm256_movemask_ps(__m256(flags)); }
  static uint64_t Bits(Bytes flags) {
    return static_cast<uint32_t>(_mm256_movemask_epi8(__m256i(flags)));
  }

  static Ints Numbers(uint32_t bits) {
    return Ints(_mm256_cvtepu8_epi32(
        _mm_loadu_si64(kChosenLanes<uint8_t, kCount>[bits].data())));
  }

  static Ints Compress(Ints values, uint32_t bits) {
    return Ints(
        _mm256_permutevar8x32_epi32(__m256i(values), __m256i(Numbers(bits))));
  }

  // Gathers with scalar loads, because the gather instruction is slower on AMD
  // processors and on Intel ones that are patched against Downfall.
  static Ints Gather(const void* base, const int32_t* offsets) {
    __m256i at[kCount];
#pragma GCC unroll 8
    for (int i = 0; i < kCount; ++i) {
      at[i] = _mm256_set1_epi32(IntAt(base, offsets[i]));
    }
    const __m256i front =
        _mm256_blend_epi32(_mm256_blend_epi32(at[0], at[1], 0x02),
                           _mm256_blend_epi32(at[2], at[3], 0x08), 0x0C);
    const __m256i back =
        _mm256_blend_epi32(_mm256_blend_epi32(at[4], at[5], 0x20),
                           _mm256_blend_epi32(at[6], at[7], 0x80), 0xC0);
    return Ints(_mm256_blend_epi32(front, back, 0xF0));
  }

  static void GatherQuads(const void* base, const int32_t* offsets,
                          Ints* parts) {
    const auto* const bytes = static_cast<const char*>(base);
    __m256i rows[4];
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) {
      rows[i] = _mm256_loadu2_m128i(
          reinterpret_cast<const __m128i*>(bytes + offsets[i + 4]),
          reinterpret_cast<const __m128i*>(bytes + offsets[i]));
    }
    const __m256i front_01 = _mm256_unpacklo_epi32(rows[0], rows[1]);
    const __m256i front_23 = _mm256_unpacklo_epi32(rows[2], rows[3]);
    const __m256i back_01 = _mm256_unpackhi_epi32(rows[0], rows[1]);
    const __m256i back_23 = _mm256_unpackhi_epi32(rows[2], rows[3]);
    parts[0] = Ints(_mm256_unpacklo_epi64(front_01, front_23));
    parts[1] = Ints(_mm256_unpackhi_epi64(front_01, front_23));
    parts[2] = Ints(_mm256_unpacklo_epi64(back_01, back_23));
    parts[3] = Ints(_mm256_unpackhi_epi64(back_01, back_23));
  }
};

}  // namespace

constexpr Backend kAvx2Backend = passes::BackendOf<Avx2Lanes>("avx2");

}  // namespace bertprep

#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif

#endif  // __x86_64__
