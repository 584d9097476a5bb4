#include "cc/core/scan.h"

#ifdef __x86_64__

#include <immintrin.h>

namespace bertprep {
namespace {

// Comparisons are signed, so bytes that are not ASCII fall below every range.
[[gnu::target("avx2")]] __m256i InRange(__m256i bytes, char first, char last) {
  return _mm256_andnot_si256(
      _mm256_cmpgt_epi8(bytes, _mm256_set1_epi8(last)),
      _mm256_cmpgt_epi8(bytes, _mm256_set1_epi8(static_cast<char>(first - 1))));
}

[[gnu::target("avx2")]] __m256i Equal(__m256i bytes, char byte) {
  return _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(byte));
}

[[gnu::target("avx2")]] uint64_t ToBits(__m256i flags) {
  return static_cast<uint32_t>(_mm256_movemask_epi8(flags));
}

}  // namespace

[[gnu::target("avx2")]] BlockClasses ScanAvx2(const char* block,
                                              bool lower_case, char* folded) {
  BlockClasses classes = {};
  for (size_t i = 0; i < kBlockSize; i += sizeof(__m256i)) {
    const __m256i bytes =
        _mm256_loadu_si256(reinterpret_cast<const __m256i*>(block + i));
    const __m256i small =
        bytes | (InRange(bytes, 'A', 'Z') & _mm256_set1_epi8(0x20));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(folded + i),
                        lower_case ? small : bytes);

    const __m256i letters = InRange(small, 'a', 'z') | InRange(bytes, '0', '9');
    const __m256i spaces =
        Equal(bytes, ' ') | InRange(bytes, '\t', '\n') | Equal(bytes, '\r');
    classes.letters |= ToBits(letters) << i;
    classes.printable |= ToBits(InRange(bytes, '!', '~')) << i;
    classes.spaces |= ToBits(spaces) << i;
  }
  return classes;
}

}  // namespace bertprep

#endif  // __x86_64__
