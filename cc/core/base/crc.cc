#include "cc/core/base/crc.h"

#include <array>
#include <cstddef>

#include "cc/core/base/bytes.h"

namespace bertprep {
namespace {

// kTables[i][b] is the remainder of byte b followed by i zero bytes.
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

}  // namespace

uint32_t Crc32c(std::string_view bytes) {
  uint32_t crc = ~uint32_t{0};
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
