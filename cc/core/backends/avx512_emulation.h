#ifndef BERTPREP_CC_CORE_BACKENDS_AVX512_EMULATION_H_
#define BERTPREP_CC_CORE_BACKENDS_AVX512_EMULATION_H_

// Portable emulation of AVX-512's intrinsics, from SIMDe. It lets the sanitized
// build test that back end on any processor, and check each of its loads.

#define SIMDE_NO_NATIVE
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

#include "cc/core/passes/lanes.h"

#pragma GCC diagnostic ignored "-Wpsabi"

// SIMDe 0.7 lacks the 512-bit gather, so it is defined here.
#ifndef _mm512_i32gather_epi32
inline __m512i _mm512_i32gather_epi32(__m512i indexes, const void* base,
                                      int scale) {
  auto lanes = std::bit_cast<std::array<int32_t, 16>>(indexes);
  for (int32_t& lane : lanes) lane = bertprep::IntAt(base, lane * scale);
  return std::bit_cast<__m512i>(lanes);
}
#endif

#endif  // BERTPREP_CC_CORE_BACKENDS_AVX512_EMULATION_H_
