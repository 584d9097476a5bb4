#include "cc/core/scan/scan.h"

#include <gtest/gtest.h>

#include <array>
#include <cctype>

namespace bertprep {
namespace {

using Block = std::array<char, kBlockSize>;

void ExpectAsTheCLibrarySays(const Backend& backend, const Block& block,
                             bool lower_case) {
  BlockClasses expected = {};
  Block expected_folded = block;
  for (size_t i = 0; i < kBlockSize; ++i) {
    const int byte = static_cast<unsigned char>(block[i]);
    const bool space = std::isspace(byte) != 0 && byte != '\v' && byte != '\f';
    expected.letters |= uint64_t{std::isalnum(byte) != 0} << i;
    expected.printable |= uint64_t{std::isgraph(byte) != 0} << i;
    expected.spaces |= uint64_t{space} << i;
    if (lower_case) expected_folded[i] = static_cast<char>(std::tolower(byte));
  }
  Block folded = {};
  EXPECT_EQ(backend.scan(block.data(), lower_case, folded.data()), expected);
  EXPECT_EQ(folded, expected_folded);
}

TEST(ScanTest, EveryBackendSortsEveryByteInEveryPlace) {
  for (const Backend& backend : AvailableBackends()) {
    SCOPED_TRACE(backend.name);
    for (size_t first = 0; first < 256; ++first) {
      Block block;
      for (size_t i = 0; i < kBlockSize; ++i) {
        block[i] = static_cast<char>(first + 37 * i);
      }
      ExpectAsTheCLibrarySays(backend, block, /*lower_case=*/false);
      ExpectAsTheCLibrarySays(backend, block, /*lower_case=*/true);
    }
  }
}

}  // namespace
}  // namespace bertprep
