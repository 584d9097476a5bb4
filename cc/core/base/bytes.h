#ifndef BERTPREP_CC_CORE_BASE_BYTES_H_
#define BERTPREP_CC_CORE_BASE_BYTES_H_

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace bertprep {

static_assert(std::endian::native == std::endian::little,
              "hash keys and digests read the first byte as the lowest");

// Reads eight bytes at any alignment.
inline uint64_t Load64(const char* bytes) {
  uint64_t value = 0;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

// Prefetches the first five cache lines of a text that will be read soon. Texts
// are too short and too scattered for the hardware prefetcher.
inline void Prefetch(std::string_view text) {
  constexpr size_t kLine = 64;
  for (size_t i = 0; i < 5 * kLine; i += kLine) {
    __builtin_prefetch(text.data() + std::min(i, text.size()));
  }
}

constexpr bool IsAsciiLetter(char c) {
  return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

constexpr bool IsAsciiLetterOrDigit(char c) {
  return (c >= '0' && c <= '9') || IsAsciiLetter(c);
}

// Returns `byte` repeated in all eight bytes of a uint64_t.
constexpr uint64_t InEveryByte(uint8_t byte) {
  return 0x0101010101010101ULL * byte;
}

// A mask of the lowest `count` bits, for any count from 0 to 64.
constexpr uint64_t LowBits(size_t count) {
  return count < 64 ? (uint64_t{1} << count) - 1 : ~uint64_t{0};
}

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_BASE_BYTES_H_
