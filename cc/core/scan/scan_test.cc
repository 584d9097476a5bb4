#include "cc/core/scan/scan.h"

#include <gtest/gtest.h>

#include <array>
#include <cctype>

namespace bertprep {
namespace {

using Chunk = std::array<char, kChunkSize>;

void ExpectAsTheCLibrarySays(const Backend& backend, const Chunk& chunk,
                             bool lower_case) {
  ChunkClasses expected = {};
  Chunk expected_folded = chunk;
  for (size_t i = 0; i < kChunkSize; ++i) {
    const int byte = static_cast<unsigned char>(chunk[i]);
    const bool space = std::isspace(byte) != 0 && byte != '\v' && byte != '\f';
    expected.letters |= uint64_t{std::isalnum(byte) != 0} << i;
    expected.printable |= uint64_t{std::isgraph(byte) != 0} << i;
    expected.spaces |= uint64_t{space} << i;
    if (lower_case) expected_folded[i] = static_cast<char>(std::tolower(byte));
  }
  Chunk folded = {};
  EXPECT_EQ(backend.scan(chunk.data(), lower_case, folded.data()), expected);
  EXPECT_EQ(folded, expected_folded);
}

TEST(ScanTest, EveryBackendSortsEveryByteInEveryPlace) {
  for (const Backend& backend : AvailableBackends()) {
    SCOPED_TRACE(backend.name);
    for (size_t first = 0; first < 256; ++first) {
      Chunk chunk;
      for (size_t i = 0; i < kChunkSize; ++i) {
        chunk[i] = static_cast<char>(first + 37 * i);
      }
      ExpectAsTheCLibrarySays(backend, chunk, /*lower_case=*/false);
      ExpectAsTheCLibrarySays(backend, chunk, /*lower_case=*/true);
    }
  }
}

}  // namespace
}  // namespace bertprep
