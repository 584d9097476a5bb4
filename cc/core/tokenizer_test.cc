#include "cc/core/tokenizer.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "cc/core/random.h"
#include "cc/core/reference_tokenizer.h"
#include "cc/core/utf8.h"

namespace bertprep {
namespace {

// clang-format off
constexpr std::string_view kLetters[] = {
    "a", "b", "A", "0", "e", "é", "σ", "ς", "i", "д", "ᄀ", "ᅡ", "中", "😀",
    "\u0301", "\u302e", "\U0001d165", "\U0001d16d", ".", "=", "#"};
constexpr std::string_view kOthers[] = {
    " ", " ", "\t", "\u3000", "'", "Σ", "İ", "É", "Д", "가", "각", "≠", "\uf900",
    "\U00020000", "\u0323", "\u034f", "\U000e0100", "\u200b", "\x01", "\x7f",
    "\xff", "\xe2\x82", "[UNK]", "[unused1]", "aaaaaaaaaaaaa", "ab ab ab ab ab ",
    "abababababababababababababababababababababababababababababababab"};
// clang-format on

template <typename List>
std::string_view Pick(const List& list, Random& random) {
  return list[random.Below(std::size(list))];
}

std::string RandomVocab(std::string_view options, Random& random) {
  std::string vocab = "bertprep-vocab 1\nunk_id 0\n";
  vocab.append(options).append("\n[UNK]\naaaaaaaaaaaaa\naaaaaaaaaaaaaa\n");
  for (int i = 0; i < 400; ++i) {
    if (random.Below(2) == 0) vocab += "##";
    for (size_t size = random.Below(3) + 1; size > 0; --size) {
      vocab += Pick(kLetters, random);
    }
    vocab += '\n';
  }
  return vocab;
}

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

class TokenizerTest : public testing::TestWithParam<Backend> {
 protected:
  static bool Agree(const ReferenceTokenizer& reference, Tokenizer& tokenizer,
                    const std::string& text, size_t limit) {
    // Exactly sized, so that a sanitizer sees any read past the end.
    const std::vector<char> bytes(text.begin(), text.end());
    const std::string_view view(bytes.data(), bytes.size());
    Pieces expected{.with_origins = true};
    Pieces traced{.with_origins = true};
    Pieces plain;
    reference.Tokenize(view, expected);
    expected.Truncate(limit);
    tokenizer.Tokenize(view, traced, limit);
    tokenizer.Tokenize(view, plain, limit);
    return std::ranges::equal(plain.ids.span(), expected.ids.span()) &&
           std::ranges::equal(traced.ids.span(), expected.ids.span()) &&
           std::ranges::equal(traced.origins.span(), expected.origins.span());
  }
};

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
  for (const std::string_view options : {
           "",
           "lower_case 1\n",
           "strip_accents 1\n",
           "lower_case 1\nstrip_accents 1\n",
           "lower_case 1\nstrip_accents 1\nsplit_cjk 0\n",
           "lower_case 1\nstrip_accents 1\nmax_chars_per_word 3\n",
           "lower_case 1\nkeep_special_tokens 1\nmax_chars_per_word 300\n",
           "suffix_indicator \n",
           "suffix_indicator @@\n",
           "clean_text 0\n",
           "clean_text 0\nsplit_words 0\nmax_chars_per_token 2\n",
           "lower_case 1\nstrip_accents 1\nsplit_words 0\n",
           "split_unknown_characters 1\nmax_chars_per_token 1\n",
           "max_bytes_per_word 2\n",
           "max_bytes_per_word 9\npreserve_unused_token 1\n",
           "keep_whitespace 1\n",
           "decompose 1\nfold 1\ncompose 1\n",
       }) {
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
