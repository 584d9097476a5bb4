#include "cc/core/tfrecord/tfrecord.h"

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "cc/core/base/crc.h"

namespace bertprep {
namespace {

void AppendChecked(std::string_view bytes, Buffer<char>& out) {
  constexpr uint32_t kMaskDelta = 0xA282EAD8;
  const uint32_t masked = std::rotr(Crc32c(bytes), 15) + kMaskDelta;
  out.Extend(bytes);
  out.Extend(std::bit_cast<std::array<char, 4>>(masked));
}

}  // namespace

void AppendTfRecord(std::string_view record, Buffer<char>& out) {
  const auto length = std::bit_cast<std::array<char, 8>>(record.size());
  AppendChecked({length.data(), length.size()}, out);
  AppendChecked(record, out);
}

}  // namespace bertprep
