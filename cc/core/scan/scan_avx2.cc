#include "cc/core/scan/ascii_words.h"
#include "cc/core/scan/scan.h"

#ifdef __x86_64__

#include <immintrin.h>

namespace bertprep {
namespace {

// Shifts the range to the lowest signed bytes, where one comparison finds it.
[[gnu::target("avx2")]] __m256i InRange(__m256i bytes, char first, char last) {
  const __m256i shift = _mm256_set1_epi8(static_cast<char>(0x80 - first));
  const __m256i past = _mm256_set1_epi8(static_cast<char>(last - first - 0x7F));
  return _mm256_cmpgt_epi8(past, _mm256_add_epi8(bytes, shift));
}

// The four spaces differ in their low four bits, so a shuffle looks them up.
[[gnu::target("avx2")]] __m256i IsSpace(__m256i bytes) {
  const __m256i spaces = _mm256_broadcastsi128_si256(
      _mm_setr_epi8(' ', 0, 0, 0, 0, 0, 0, 0, 0, '\t', '\n', 0, 0, '\r', 0, 0));
  return _mm256_cmpeq_epi8(bytes, _mm256_shuffle_epi8(spaces, bytes));
}

[[gnu::target("avx2")]] uint64_t ToBits(__m256i flags) {
  return static_cast<uint32_t>(_mm256_movemask_epi8(flags));
}

[[gnu::target("avx2")]] ChunkClasses Scan(const char* chunk, bool lower_case,
                                          char* folded) {
  ChunkClasses classes = {};
  for (size_t i = 0; i < kChunkSize; i += sizeof(__m256i)) {
    const __m256i bytes =
        _mm256_loadu_si256(reinterpret_cast<const __m256i*>(chunk + i));
    const __m256i small =
        bytes | (InRange(bytes, 'A', 'Z') & _mm256_set1_epi8(0x20));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(folded + i),
                        lower_case ? small : bytes);

    const __m256i letters = InRange(small, 'a', 'z') | InRange(bytes, '0', '9');
    classes.letters |= ToBits(letters) << i;
    classes.printable |= ToBits(InRange(bytes, '!', '~')) << i;
    classes.spaces |= ToBits(IsSpace(bytes)) << i;
  }
  return classes;
}

[[gnu::flatten, gnu::target("avx2,bmi,bmi2")]] size_t Take(const TextJob& job,
                                                           size_t pos) {
  return TakeAsciiWords<Scan>(job, pos);
}

}  // namespace

const Backend kAvx2Backend = {"avx2", Scan, Take};

}  // namespace bertprep

#endif  // __x86_64__
