#include "cc/core/backends/shared_code.h"

#ifdef __x86_64__

#ifdef BERTPREP_EMULATE_AVX512
#include "cc/core/backends/avx512_emulation.h"
#elif defined(__clang__)
#include <immintrin.h>
#pragma clang attribute push(                                        \
    __attribute__((                                                  \
        target("avx512f,avx512bw,avx512dq,bmi,bmi2,lzcnt,popcnt"))), \
    apply_to = function)
#else
// GCC 12 gives false warnings inside its own AVX-512 intrinsics.
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#include <immintrin.h>
#pragma GCC push_options
#pragma GCC target("avx512f,avx512bw,avx512dq,bmi,bmi2,lzcnt,popcnt")
#endif

#include "cc/core/backends/passes.h"

namespace bertprep {
namespace {

struct Avx512Lanes {
  static constexpr int kCount = 16;
  using Ints [[gnu::vector_size(64)]] = int32_t;
  using Unsigned [[gnu::vector_size(64)]] = uint32_t;
  using Bytes [[gnu::vector_size(64)]] = int8_t;
  using Octets [[gnu::vector_size(64)]] = uint8_t;

  static uint32_t Bits(Ints flags) {
    return _mm512_movepi32_mask(__m512i(flags));
  }
  static uint64_t Bits(Bytes flags) {
    return _mm512_movepi8_mask(__m512i(flags));
  }

  static Ints Compress(Ints values, uint32_t bits) {
    return Ints(_mm512_maskz_compress_epi32(bits, __m512i(values)));
  }

  static Ints Numbers(uint32_t bits) {
    return Compress(Ints{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
                    bits);
  }

  static Ints Gather(const void* base, const int32_t* offsets) {
    return Ints(_mm512_i32gather_epi32(_mm512_loadu_si512(offsets), base, 1));
  }

  static void GatherQuads(const void* base, const int32_t* offsets,
                          Ints* parts) {
    const auto* const bytes = static_cast<const char*>(base);
    __m512i rows[4];
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) {
      rows[i] = _mm512_castsi128_si512(Quad(bytes + offsets[i]));
      rows[i] = _mm512_inserti32x4(rows[i], Quad(bytes + offsets[i + 4]), 1);
      rows[i] = _mm512_inserti32x4(rows[i], Quad(bytes + offsets[i + 8]), 2);
      rows[i] = _mm512_inserti32x4(rows[i], Quad(bytes + offsets[i + 12]), 3);
    }
    const __m512i front_01 = _mm512_unpacklo_epi32(rows[0], rows[1]);
    const __m512i front_23 = _mm512_unpacklo_epi32(rows[2], rows[3]);
    const __m512i back_01 = _mm512_unpackhi_epi32(rows[0], rows[1]);
    const __m512i back_23 = _mm512_unpackhi_epi32(rows[2], rows[3]);
    parts[0] = Ints(_mm512_unpacklo_epi64(front_01, front_23));
    parts[1] = Ints(_mm512_unpackhi_epi64(front_01, front_23));
    parts[2] = Ints(_mm512_unpacklo_epi64(back_01, back_23));
    parts[3] = Ints(_mm512_unpackhi_epi64(back_01, back_23));
  }

 private:
  static __m128i Quad(const char* bytes) {
    return _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes));
  }
};

}  // namespace

constexpr Backend kAvx512Backend = passes::BackendOf<Avx512Lanes>("avx512");

}  // namespace bertprep

#ifdef BERTPREP_EMULATE_AVX512
#elif defined(__clang__)
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif

#endif  // __x86_64__
