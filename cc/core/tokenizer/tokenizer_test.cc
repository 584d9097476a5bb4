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

constexpr std::string_view kUncased = "lower_case 1\nstrip_accents 1\n";

std::string Repeated(std::string_view part, size_t bytes) {
  std::string text;
  while (text.size() < bytes) text += part;
  return text;
}

// Checks TokenizeBatch, TokenizeStarts and Tokenize against the reference, on
// every back end.
void ExpectAgreement(const CompiledVocab& compiled,
                     const std::vector<std::string>& texts, size_t reach,
                     size_t limit) {
  const Expectation expectation(compiled, ReferenceTokenizer(compiled.vocab),
                                texts);
  EXPECT_EQ(expectation.DiffersOnBatch(), "");
  EXPECT_EQ(expectation.DiffersOnStarts(reach), "");
  EXPECT_EQ(expectation.DiffersOnEach(limit), "");
}

void ExpectAgreementOnBatch(std::string_view options,
                            const std::vector<std::string>& texts) {
  Random random(2);
  const CompiledVocab compiled(RandomVocab(options, random));
  EXPECT_EQ(Expectation(compiled, ReferenceTokenizer(compiled.vocab), texts)
                .DiffersOnBatch(),
            "")
      << options;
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

TEST_P(TokenizerTest, StopsReadingSoonAfterItsLimit) {
  const CompiledVocab compiled("bertprep-vocab 1\nunk_id 0\n\n[UNK]\n");
  for (const std::string_view word : {"word ", "中", "\U00020000"}) {
    const std::string text = Repeated(word, size_t{8} * Window::kCapacity);
    Pieces pieces;
    EXPECT_LT(Tokenizer(compiled, GetParam()).Tokenize(text, pieces, 10), 200U);
    EXPECT_EQ(pieces.size(), 10U);
  }
}

INSTANTIATE_TEST_SUITE_P(Backends, TokenizerTest,
                         testing::ValuesIn(AvailableBackends().begin(),
                                           AvailableBackends().end()),
                         [](const auto& info) {
                           return std::string(info.param.name);
                         });

TEST(AgreementTest, OnRandomVocabulariesAndTexts) {
  Random random(1);
  for (const std::string_view options : kOptionSets) {
    SCOPED_TRACE(options);
    const CompiledVocab compiled(RandomVocab(options, random));
    std::vector<std::string> texts(500);
    for (std::string& text : texts) text = RandomText(random);
    ExpectAgreement(compiled, texts, random.Below(40), random.Below(9));
  }
}

TEST(AgreementTest, OnAddedTokens) {
  Random random(3);
  for (size_t round = 0; round < 2 * std::size(kOptionSets); ++round) {
    SCOPED_TRACE(kOptionSets[round / 2]);
    const CompiledVocab compiled(
        RandomVocab(kOptionSets[round / 2], random, 8));
    std::vector<std::string> texts(100);
    std::string all;
    for (std::string& text : texts) {
      text = RandomText(random, 20);
      for (int i = 0; i < 4; ++i) {
        text +=
            compiled.vocab.token(403 + static_cast<int32_t>(random.Below(8)));
        text += Pick(kOthers, random);
      }
      all += text;
    }
    texts.push_back(Repeated(all, Window::kCapacity));
    ExpectAgreement(compiled, texts, random.Below(60), random.Below(9));
  }
}

TEST(AgreementTest, OnATokenAmongTheSpacesThatAnotherTakesIn) {
  const CompiledVocab compiled(
      "bertprep-vocab 1\nunk_id 0\nwordpiece_size 1\nadded 1 rstrip\n\n"
      "[UNK]\n \n");
  ExpectAgreement(compiled, {"  ", "a   "}, 1, 2);
}

TEST(AgreementTest, OnTextsLongerThanAWindow) {
  Random random(4);
  for (const std::string_view options : kOptionSets) {
    SCOPED_TRACE(options);
    const CompiledVocab compiled(RandomVocab(options, random));
    std::vector<std::string> texts;
    for (const size_t word_size : {1, 4, 150}) {
      std::string& text = texts.emplace_back();
      while (text.size() < Window::kCapacity + 500) {
        text += random.Below(word_size + 1) == 0 ? " " : "";
        text += random.Below(2) == 0 ? "각" : Pick(kLetters, random);
      }
    }
    ExpectAgreement(compiled, texts, Window::kCapacity + 100, 100);
  }
}

// Each text fills one of the window's arrays as far as any text can.
TEST(AgreementTest, OnFullWindows) {
  std::vector<std::string> texts(2 * Window::kMaxExcerpts);
  for (const std::string_view part :
       {"~", "z~", "z", " ", "각", "각 ", "\xff ", "中", "\u0301"}) {
    const std::string text = Repeated(part, Window::kCapacity + 1);
    for (const int spare : {-3, -2, -1, 0}) {
      texts.push_back(text.substr(0, Window::kCapacity + spare));
    }
  }
  ExpectAgreementOnBatch(kUncased, texts);
}

TEST(AgreementTest, OnEveryByteInEveryPlaceOfAChunk) {
  std::vector<std::string> texts;
  for (int byte = 0; byte < 256; ++byte) {
    // 5 and 64 are coprime, so the repeats put the byte at every offset of a
    // chunk.
    const std::string part = {'a', static_cast<char>(byte), 'A', 'b', ' '};
    texts.push_back(Repeated(part, part.size() * Window::kChunkSize));
  }
  ExpectAgreementOnBatch(kUncased, texts);
  ExpectAgreementOnBatch("clean_text 0\n", texts);
}

TEST(AgreementTest, OnEveryFormOfBadUtf8) {
  constexpr std::string_view kEdges =
      "a\x7f\x80\x9f\xa0\xbf\xc0\xc1\xc2\xdf\xe0\xe1\xed\xef\xf0\xf4\xf5\xff";
  std::vector<std::string> texts;
  for (const char first : kEdges) {
    for (const char second : kEdges) {
      for (const char third : kEdges) {
        texts.push_back(
            {first, second, third, ' ', first, second, third, '\x80'});
      }
    }
  }
  ExpectAgreementOnBatch("", texts);
  ExpectAgreementOnBatch("clean_text 0\n", texts);
}

// The passes treat all characters beyond the Basic Multilingual Plane alike, so
// a sample of those suffices.
TEST(AgreementTest, OnEveryTabledCharacterAndSomeOthers) {
  std::vector<std::string> texts;
  for (char32_t code = 0; code < unicode::kCodeCount;
       code += code < unicode::kTableSize ? 1 : 257) {
    std::string& text = texts.emplace_back("a");
    utf8::Append(code, text);
    text += "\u0301 a";
    utf8::Append(code, text);
    text += 'b';
  }
  ExpectAgreementOnBatch(kUncased, texts);
}

}  // namespace
}  // namespace bertprep
