#include "cc/core/tfrecord/tfrecord.h"

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "cc/core/base/bytes.h"
#include "cc/core/base/crc.h"
#include "cc/core/base/error.h"

namespace bertprep {
namespace {

constexpr size_t kLengthBytes = 8;
constexpr size_t kChecksumBytes = 4;
constexpr size_t kHeaderBytes = kLengthBytes + kChecksumBytes;

std::array<char, kChecksumBytes> MaskedChecksum(std::string_view bytes) {
  constexpr uint32_t kMaskDelta = 0xA282EAD8;
  const uint32_t masked = std::rotr(Crc32c(bytes), 15) + kMaskDelta;
  return std::bit_cast<std::array<char, kChecksumBytes>>(masked);
}

void AppendChecked(std::string_view bytes, Buffer<char>& out) {
  out.Extend(bytes);
  out.Extend(MaskedChecksum(bytes));
}

// Whether the first `size` of `bytes` are followed by their masked CRC-32C.
bool IsChecked(std::string_view bytes, size_t size) {
  if (bytes.size() < size) return false;
  const auto checksum = MaskedChecksum(bytes.substr(0, size));
  return bytes.substr(size).starts_with({checksum.data(), checksum.size()});
}

}  // namespace

void AppendTfRecord(std::string_view record, Buffer<char>& out) {
  const auto length = std::bit_cast<std::array<char, 8>>(record.size());
  AppendChecked({length.data(), length.size()}, out);
  AppendChecked(record, out);
}

bool StartsWithTfRecord(std::string_view bytes) {
  return IsChecked(bytes, kLengthBytes);
}

std::optional<std::string_view> TakeTfRecord(std::string_view& rest,
                                             size_t max_size) {
  if (rest.size() < kHeaderBytes) return std::nullopt;
  if (!StartsWithTfRecord(rest)) {
    Refuse("its length fails the checksum, so the file is damaged or holds no ",
           "TFRecords, plain or gzipped; fetch it again, or for a file that ",
           "is compressed with ZLIB, write it again with GZIP.");
  }
  const uint64_t size = Load64(rest.data());
  if (size > max_size) {
    Refuse("longer than the limit of ", max_size,
           " bytes; split the document.");
  }
  const std::string_view body = rest.substr(kHeaderBytes);
  if (body.size() < size + kChecksumBytes) return std::nullopt;
  if (!IsChecked(body, size)) {
    Refuse("it fails its checksum, so the file is damaged; fetch it again.");
  }
  rest = body.substr(size + kChecksumBytes);
  return body.substr(0, size);
}

}  // namespace bertprep
