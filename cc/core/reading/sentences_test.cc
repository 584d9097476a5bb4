#include "cc/core/reading/sentences.h"

#include <gtest/gtest.h>

#include <string>
#include <string_view>

namespace bertprep {
namespace {

// Checks the sentence boundaries of `marked`, which has "|" at each expected
// one.
void ExpectCuts(std::string_view marked) {
  std::string paragraph(marked);
  std::erase(paragraph, '|');
  SentenceSplitter splitter(paragraph);
  std::string found(splitter.Next());
  for (auto next = splitter.Next(); !next.empty(); next = splitter.Next()) {
    found.append("|").append(next);
  }
  EXPECT_EQ(found, marked);
}

TEST(SentenceSplitter, CutsAfterStopsAndTheirQuotes) {
  ExpectCuts("It rained.| Did it?!| \"Yes.\"| (Twice…)| 3 times. ");
  ExpectCuts("Это так.| Да?| Ναι.");
}

TEST(SentenceSplitter, KeepsNumbersInitialsAndTitles) {
  ExpectCuts("Dr. J. R. Lee paid 3.50 at a.com in the U.S. Senate.| He left.");
  ExpectCuts("Tea, etc. is fine.| I don't.| It was the 1990s.| Yes.");
}

TEST(SentenceSplitter, CutsTextThatHasNoCapitals) {
  ExpectCuts("it rained.| mr. lee left.");
}

TEST(SentenceSplitter, NeedsNoSpaceInOtherScripts) {
  ExpectCuts("下雨了。|「是吗？」|是！|好");
  ExpectCuts("यह घर है।| वह पेड़ है॥|ठीक");
  ExpectCuts("هل أنت هنا؟| نعم.| شكرا");
}

TEST(SentenceSplitter, TakesEmptyAndBrokenText) {
  ExpectCuts("");
  ExpectCuts(".| \xff.| \xe3\x80");
}

}  // namespace
}  // namespace bertprep
