#include "cc/core/tokenizer/tokenizer.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "cc/core/base/random.h"
#include "cc/core/base/utf8.h"
#include "cc/core/tokenizer/reference_tokenizer.h"
#include "cc/core/tokenizer/tokenizer_testing.h"

namespace bertprep {
namespace {

// clang-format off
constexpr std::string_view kOthers[] = {
    " ", " ", "\t", "\u3000", "'", "Σ", "İ", "É", "Д", "가", "각", "≠", "\uf900",
    "\U00020000", "\u0323", "\u034f", "\U000e0100", "\u200b", "\x01", "\x7f",
    "\xff", "\xe2\x82", "[UNK]", "[unused1]", "aaaaaaaaaaaaa", "ab ab ab ab ab ",
    "abababababababababababababababababababababababababababababababab"};
// clang-format on

// Few distinct parts in one text make the rare neighbours common.
std::string RandomText(Random& random) {
  std::vector<std::string_view> parts(random.Below(8) + 1);
  for (std::string_view& part : parts) {
    part =
        random.Below(2) == 0 ? Pick(kLetters, random) : Pick(kOthers, random);
  }
  std::string text;
  for (size_t size = random.Below(50); size > 0; --size) {
    text += Pick(parts, random);
  }
  return text;
}

class TokenizerTest : public testing::TestWithParam<Backend> {};

TEST_P(TokenizerTest, TakesTheLongestPieceFirst) {
  const CompiledVocab compiled(
      "bertprep-vocab 1\nunk_id 0\nlower_case 1\n\n"
      "[UNK]\nun\nuna\n##aff\n##ff\n##able\n!\n");
  Pieces pieces;
  Tokenizer(compiled, GetParam()).Tokenize("Unaffable! unaffably", pieces);
  EXPECT_TRUE(
      std::ranges::equal(pieces.ids.span(), std::vector{2, 4, 5, 6, 0}));
}

TEST_P(TokenizerTest, RemembersNoSplitAcrossVocabularies) {
  for (const int32_t expected : {1, 2, 1}) {
    const CompiledVocab compiled(expected == 1
                                     ? "bertprep-vocab 1\n\na\n##b\n"
                                     : "bertprep-vocab 1\n\na\nc\n##b\n");
    Pieces pieces;
    Tokenizer(compiled, GetParam()).Tokenize("ab ab", pieces);
    EXPECT_TRUE(std::ranges::equal(pieces.ids.span(),
                                   std::vector{0, expected, 0, expected}));
  }
}

TEST_P(TokenizerTest, AgreesWithTheReferenceOnRandomVocabulariesAndTexts) {
  Random random(1);
  for (const std::string_view options : kOptionSets) {
    const CompiledVocab compiled(RandomVocab(options, random));
    const ReferenceTokenizer reference(compiled.vocab);
    Tokenizer tokenizer(compiled, GetParam());
    for (int i = 0; i < 2000; ++i) {
      const std::string text = RandomText(random);
      const size_t limit = i % 4 == 0 ? random.Below(9) : Tokenizer::kNoLimit;
      ASSERT_TRUE(Agree(reference, tokenizer, text, limit))
          << options << testing::PrintToString(text);
    }
  }
}

TEST_P(TokenizerTest, AgreesWithTheReferenceOnTextsOfManyBlocks) {
  Random random(4);
  for (const std::string_view options : kOptionSets) {
    const CompiledVocab compiled(RandomVocab(options, random));
    const ReferenceTokenizer reference(compiled.vocab);
    Tokenizer tokenizer(compiled, GetParam());
    for (const size_t word_size : {1, 4, 150}) {
      std::string text;
      while (text.size() < 9000) {
        text += random.Below(word_size + 1) == 0 ? " " : "";
        text += random.Below(2) == 0 ? "각" : Pick(kLetters, random);
      }
      ASSERT_TRUE(Agree(reference, tokenizer, text, Tokenizer::kNoLimit))
          << options << word_size;
    }
  }
}

TEST(AddedTokensTest, FastPathsAgreeWithTheReference) {
  Random random(3);
  for (size_t round = 0; round < 2 * std::size(kOptionSets); ++round) {
    const std::string_view options = kOptionSets[round / 2];
    const std::string serialized = RandomVocab(options, random, 8);
    const CompiledVocab compiled(serialized);
    const ReferenceTokenizer reference(compiled.vocab);
    Tokenizer tokenizer(compiled);
    for (int i = 0; i < 200; ++i) {
      std::string text = RandomText(random);
      for (int j = 0; j < 4; ++j) {
        text +=
            compiled.vocab.token(403 + static_cast<int32_t>(random.Below(8)));
        text += Pick(kOthers, random);
      }
      const size_t limit = i % 2 == 0 ? random.Below(9) : Tokenizer::kNoLimit;
      ASSERT_TRUE(Agree(reference, tokenizer, text, limit))
          << options << testing::PrintToString(text);
    }
  }
}

TEST_P(TokenizerTest, AgreesWithTheReferenceOnEveryTabledCharacter) {
  Random random(2);
  const CompiledVocab compiled(
      RandomVocab("lower_case 1\nstrip_accents 1\n", random));
  const ReferenceTokenizer reference(compiled.vocab);
  Tokenizer tokenizer(compiled, GetParam());
  for (char32_t code = 0; code < 0x10100; ++code) {
    std::string text = "a";
    utf8::Append(code, text);
    text += "\u0301 a";
    utf8::Append(code, text);
    ASSERT_TRUE(Agree(reference, tokenizer, text + "b", Tokenizer::kNoLimit))
        << uint32_t{code};
  }
}

INSTANTIATE_TEST_SUITE_P(Backends, TokenizerTest,
                         testing::ValuesIn(AvailableBackends().begin(),
                                           AvailableBackends().end()),
                         [](const auto& info) {
                           return std::string(info.param.name);
                         });

}  // namespace
}  // namespace bertprep
