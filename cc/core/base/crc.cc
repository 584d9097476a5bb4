#include "cc/core/base/crc.h"

#include <array>
#include <cstddef>

#include "cc/core/base/bytes.h"

namespace bertprep {
namespace {

// Slicing-by-8 tables: kTables[i][b] is the CRC remainder of byte b followed by
// i zero bytes.
constexpr auto kTables = [] {
  constexpr uint32_t kCastagnoli = 0x82F63B78;
  std::array<std::array<uint32_t, 256>, 8> tables = {};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t crc = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit)
        crc = crc >> 1 ^ (crc & 1) * kCastagnoli;
      table[byte] = crc;
    }
  }
  return tables;
}();

#ifdef __x86_64__
// Adds all whole 8-byte words of `bytes` to `crc` with SSE4.2's CRC
// instruction, and removes them from `bytes`.
[[gnu::target("sse4.2")]] uint32_t TakeWords(std::string_view& bytes,
                                             uint64_t crc) {
  const std::string_view words = bytes.substr(0, bytes.size() / 8 * 8);
  bytes.remove_prefix(words.size());
  for (size_t i = 0; i < words.size(); i += 8) {
    crc = __builtin_ia32_crc32di(crc, Load64(&words[i]));
  }
  return crc;
}
#endif

}  // namespace

uint32_t Crc32c(std::string_view bytes) {
  uint32_t crc = ~uint32_t{0};
#ifdef __x86_64__
  if (__builtin_cpu_supports("sse4.2")) crc = TakeWords(bytes, crc);
#endif
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    const uint64_t word = Load64(bytes.data()) ^ crc;
    crc = 0;
    for (size_t i = 0; i < 8; ++i) crc ^= kTables[7 - i][word >> 8 * i & 0xFF];
  }
  for (const uint8_t byte : bytes) {
    crc = crc >> 8 ^ kTables[0][(crc ^ byte) & 0xFF];
  }
  return ~crc;
}

}  // namespace bertprep
