// The expected values are those of Hugging Face's tokenizers 0.23, unless a
// test says otherwise.

#include "cc/core/text/steps.h"

#include <gtest/gtest.h>

#include <array>
#include <stdexcept>
#include <string>
#include <string_view>

#include "cc/core/base/random.h"
#include "cc/core/text/metaspace.h"
#include "cc/core/text/steps_testing.h"

namespace bertprep {
namespace {

using StepKind = Step::Kind;

// Returns the normalized `text`, with each character followed by the byte
// offset at which its extent begins.
std::string Aligned(const std::string& steps, std::string_view text,
                    Edges edges = {}) {
  std::string shown;
  for (const Char c : NormalizedInParts(Steps(steps), text, 1, edges)) {
    utf8::Append(c.code, shown);
    shown += std::to_string(c.extent.begin);
  }
  return shown;
}

TEST(Steps, ComposedLetterHasTheExtentOfItsBase) {
  EXPECT_EQ(Aligned(StepBytes(StepKind::kNfc), "e\u0302\u0323x"), "\u1EC70x5");
  EXPECT_EQ(Aligned(StepBytes(StepKind::kNfc), "\u1100\u1161\u11A8\u1161"),
            "각0\u11619");
  EXPECT_EQ(Aligned(StepBytes(StepKind::kNfkc), "ﬁ\u0301"), "f0í3");
}

TEST(Steps, MarksChangePlacesAndExtentsDoNot) {
  EXPECT_EQ(Aligned(StepBytes(StepKind::kNfd), "q\u0301\u0323"),
            "q0\u03231\u03013");
}

TEST(Steps, CharactersNewerThanHuggingFacesTablesStay) {
  EXPECT_EQ(Aligned(StepBytes(StepKind::kNfkd), "\u32FF"), "\u32FF0");
  EXPECT_EQ(Aligned(StepBytes(StepKind::kNfc), "\U00011935\U00011930"),
            "\U000119350\U000119304");
}

TEST(Steps, LowerCaseIgnoresContext) {
  EXPECT_EQ(Aligned(StepBytes(StepKind::kLowercase), "İΣ"), "i0\u03070σ2");
}

TEST(Steps, ReplacementHasTheExtentOfTheLastCharacterMatched) {
  EXPECT_EQ(Aligned(StepBytes(StepKind::kReplace, {"aab", "xy"}), "aaaba"),
            "a0x3y3a4");
  EXPECT_EQ(Aligned(StepBytes(StepKind::kReplaceSpaces, {"_"}), "a b   "),
            "a0 1b2_5");
  EXPECT_EQ(
      Aligned(StepBytes(StepKind::kReplaceWhiteSpace, {"_"}), "a\tb c \fd"),
      "a0_1b2 3c4_6d7");
}

TEST(Steps, StripAndPrependLeaveACutAlone) {
  const std::string steps = StepBytes(StepKind::kStripLeft) +
                            StepBytes(StepKind::kStripRight) +
                            StepBytes(StepKind::kPrepend, {"_"});
  EXPECT_EQ(Aligned(steps, " a b "), "_1a1 2b3");
  EXPECT_EQ(Aligned(steps, " a b ", {false, false}), " 0a1 2b3 4");
  EXPECT_EQ(Aligned(steps, "  "), "");
}

TEST(Steps, ShortestKeyReplacesAWholeShortGrapheme) {
  EXPECT_EQ(Aligned(SampleMapStep(), "e\u0302\u0309x"), "ê0x5");
  EXPECT_EQ(Aligned(SampleMapStep(), "\r\nx"), " 0x2");
  EXPECT_EQ(Aligned(SampleMapStep(), "ª\u0301\u0301"), "a0\u03012\u03014");
}

// These values differ from Hugging Face's on purpose: it misaligns the extents,
// and gives "a0b1" and "f0i3x4".
TEST(Steps, DeletedCharacterShiftsNoExtent) {
  EXPECT_EQ(Aligned(SampleMapStep(), "\020ab"), "a1b2");
  EXPECT_EQ(Aligned(SampleMapStep(), "ﬁ\020x"), "f0i0x4");
}

TEST(Steps, BadByteIsAReplacementCharacter) {
  EXPECT_EQ(Aligned("", "\xE2\x96x"), "\uFFFD0\uFFFD1x2");
}

TEST(Steps, KeepTheirInvariantsOnAwkwardText) {
  constexpr std::array kPieces = {
      "a", "e",  "E",      "'",      " ",      "\r",     "\n",     "\x10",
      "ª", "ﬁ",  "é",      "\u0301", "\u0323", "\u0316", "\u0600", "\uFF9E",
      "İ", "가", "\u1161", "\u11A8", "क",      "\u094D", "\u200D", "\xFF"};
  const std::array all_steps = {
      Steps(SampleMapStep()),
      Steps(StepBytes(StepKind::kReplace, {"''", "\""}) +
            StepBytes(StepKind::kNfkd) + StepBytes(StepKind::kStripAccents) +
            StepBytes(StepKind::kLowercase) + SampleMapStep()),
      Steps(StepBytes(StepKind::kReplaceWhiteSpace, {" "}) +
            StepBytes(StepKind::kNfc) + StepBytes(StepKind::kStripRight))};
  Random random(1);
  for (int round = 0; round < 3000; ++round) {
    std::string text;
    for (int i = 0; i <= round % 5; ++i) {
      text += kPieces[random.Below(kPieces.size())];
    }
    for (const Steps& steps : all_steps) {
      ASSERT_EQ(BrokenInvariant(steps, text), "") << text;
    }
  }
}

TEST(Steps, DamagedBytesAreRefused) {
  const auto map = [](std::string_view bytes) {
    return StepBytes(StepKind::kCharacterMap, {bytes});
  };
  const std::string good = MapBytes({{"a", "b"}, {"c", "é"}});
  for (const std::string& bytes :
       {std::string("\x7F"), StepBytes(StepKind::kPrepend),
        StepBytes(StepKind::kReplace, {"", "x"}),
        StepBytes(StepKind::kPrepend, {"\xFF"}),
        std::string(3, static_cast<char>(StepKind::kNfkd)), map(""),
        map(good.substr(0, 100)), map(WithSize("four")),
        map(good.substr(0, good.size() - 2)),
        map(good.substr(0, good.size() - 4))}) {
    EXPECT_THROW(Steps{bytes}, std::invalid_argument);
  }
  EXPECT_NO_THROW(Steps{map(good)});
}

// Returns `text` after the Metaspace `rules`, with "|" before each word.
std::string SplitAtMarks(std::string_view rules, std::u32string_view text,
                         bool starts_text = true) {
  MetaspaceSplitter splitter(Metaspace::Parse(rules));
  splitter.StartStretch(starts_text);
  std::string shown;
  for (const char32_t code : text) {
    splitter.Take({code, {}}, [&](Char c, bool starts_word) {
      if (starts_word) shown += '|';
      utf8::Append(c.code, shown);
    });
  }
  return shown;
}

TEST(Metaspace, MarksAndSplitsWords) {
  EXPECT_EQ(SplitAtMarks("101", U" a \tb▁c ▁d"), "|▁a|▁b|▁c|▁d");
  EXPECT_EQ(SplitAtMarks("121", U"a b"), "|a|b");
  EXPECT_EQ(SplitAtMarks("001", U"a  b\t "), "|▁a|▁|▁b\t|▁");
  EXPECT_EQ(SplitAtMarks("010", U"a b"), "|▁a▁b");
  EXPECT_EQ(SplitAtMarks("010", U"a b", false), "|a▁b");
  EXPECT_THROW(Metaspace::Parse("131"), std::invalid_argument);
}

}  // namespace
}  // namespace bertprep
