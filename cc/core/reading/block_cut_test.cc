#include "cc/core/reading/block_cut.h"

#include <gtest/gtest.h>

#include <array>
#include <string>
#include <string_view>

#include "cc/core/base/random.h"

namespace bertprep {
namespace {

TEST(FindCut, PrefersADocumentThenALineThenAWord) {
  EXPECT_EQ(FindCut("a\nb\r\n \r\nc\n", false, 64), 4U);
  EXPECT_EQ(FindCut("a\nb\r\n \r\nc\n", false, 4), 1U);
  EXPECT_EQ(FindCut("a\nb", true, 64), 3U);
  EXPECT_EQ(FindCut("a b c,d", false, 64), 3U);
  EXPECT_EQ(FindCut("a,b,cd", false, 64), 3U);
  EXPECT_EQ(FindCut("\x97北京\xe5\x8c", false, 64), 4U);
  EXPECT_EQ(FindCut("éé\xc3", false, 64), 2U);
}

TEST(FindCut, NeverPartsTheLineEndsOfABlankLine) {
  EXPECT_EQ(FindCut("\na\nb", false, 64), 2U);
}

TEST(FindCut, NeverMovesBack) {
  constexpr auto kParts = std::to_array<std::string_view>(
      {"\n", " ", ",", "a", "aaaa", "aaaaaaaaaaaaa", "é", "北"});
  constexpr size_t kWindow = 16;
  Random random(0);
  for (int round = 0; round < 2000; ++round) {
    std::string text;
    while (text.size() < 100) text += kParts[random.Below(kParts.size())];
    const size_t reach = 1 + random.Below(24);
    size_t last = 0;
    for (size_t pos = reach; pos < text.size(); pos += reach) {
      const auto window = std::string_view(text).substr(pos, kWindow);
      const size_t cut = pos + FindCut(window, window.size() < kWindow, reach);
      ASSERT_LE(last, cut) << text;
      last = cut;
    }
  }
}

}  // namespace
}  // namespace bertprep
