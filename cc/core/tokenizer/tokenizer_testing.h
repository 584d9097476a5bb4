#ifndef BERTPREP_CC_CORE_TOKENIZER_TOKENIZER_TESTING_H_
#define BERTPREP_CC_CORE_TOKENIZER_TOKENIZER_TESTING_H_

// What the tokenizer's tests and fuzz targets share.

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "cc/core/base/random.h"
#include "cc/core/tokenizer/reference_tokenizer.h"
#include "cc/core/tokenizer/tokenizer.h"
#include "cc/core/words/pieces.h"

namespace bertprep {

inline constexpr std::string_view kOptionSets[] = {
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
    "huggingface_rules 1\nkeep_special_tokens 1\n",
    "huggingface_rules 1\nlower_case 1\nstrip_accents 1\n",
    "huggingface_rules 1\nlower_case 1\nclean_text 0\n",
    "huggingface_rules 1\nstrip_accents 1\nstrip_marks 1\ntrim_offsets 1\n",
};

// clang-format off
inline constexpr std::string_view kLetters[] = {
    "a", "b", "A", "0", "e", "é", "σ", "ς", "i", "д", "ᄀ", "ᅡ", "中", "😀",
    "\u0301", "\u302e", "\U0001d165", "\U0001d16d", ".", "=", "#", "_"};
// clang-format on

template <typename List>
std::string_view Pick(const List& list, Random& random) {
  return list[random.Below(std::size(list))];
}

inline std::string RandomVocab(std::string_view options, Random& random,
                               size_t added_count = 0) {
  std::string vocab = "bertprep-vocab 1\nunk_id 0\nwordpiece_size 403\n";
  for (size_t i = 0; i < added_count; ++i) {
    vocab += "added " + std::to_string(403 + i);
    if (random.Below(4) != 0) vocab += " normalized";
    for (const char* flag :
         {" special", " single_word", " lstrip", " rstrip"}) {
      if (random.Below(8) == 0) vocab += flag;
    }
    vocab += '\n';
  }
  vocab.append(options).append("\n[UNK]\naaaaaaaaaaaaa\naaaaaaaaaaaaaa\n");
  for (int i = 0; i < 400; ++i) {
    if (random.Below(2) == 0) vocab += "##";
    for (size_t size = random.Below(3) + 1; size > 0; --size) {
      vocab += Pick(kLetters, random);
    }
    vocab += '\n';
  }
  for (size_t i = 0; i < added_count; ++i) {
    for (size_t size = random.Below(3) + 1; size > 0; --size) {
      vocab += random.Below(10) == 0 ? " " : Pick(kLetters, random);
    }
    vocab += '\n';
  }
  return vocab;
}

// Whether both give the same first `limit` ids, and the same origins.
inline bool Agree(const ReferenceTokenizer& reference, Tokenizer& tokenizer,
                  std::string_view text, size_t limit) {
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

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TOKENIZER_TOKENIZER_TESTING_H_
