#ifndef BERTPREP_CC_CORE_TOKENIZER_TOKENIZER_TESTING_H_
#define BERTPREP_CC_CORE_TOKENIZER_TOKENIZER_TESTING_H_

// Helpers for the tokenizer's tests and fuzzers.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cc/core/base/random.h"
#include "cc/core/text/pieces.h"
#include "cc/core/tokenizer/reference_tokenizer.h"
#include "cc/core/tokenizer/tokenizer.h"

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
inline constexpr std::string_view kOthers[] = {
    " ", " ", "\t", "\u3000", "'", "Σ", "İ", "É", "Д", "가", "각", "≠", "\uf900",
    "\U00020000", "\u0323", "\u034f", "\U000e0100", "\u200b", "\x01", "\x7f",
    {"\0", 1}, "\xff", "\xe2\x82", "\x82", "[UNK]", "[unused1]", "aaaaaaaaaaaaa",
    "ab ab ab ab ab ",
    "abababababababababababababababababababababababababababababababab"};
// clang-format on

template <typename List>
std::string_view Pick(const List& list, Random& random) {
  return list[random.Below(std::size(list))];
}

// Builds a text from only a few distinct strings, so that rare combinations of
// neighbours occur often.
inline std::string RandomText(Random& random, size_t max_parts = 50) {
  std::vector<std::string_view> parts(random.Below(8) + 1);
  for (std::string_view& part : parts) {
    part =
        random.Below(2) == 0 ? Pick(kLetters, random) : Pick(kOthers, random);
  }
  std::string text;
  for (size_t size = random.Below(max_parts); size > 0; --size) {
    text += Pick(parts, random);
  }
  return text;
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

// Some texts, and the reference's pieces for them. Each `Differs` method runs
// every back end, with offsets and without. It returns the name of a back end
// that disagrees, or an empty string.
class Expectation {
 public:
  Expectation(const CompiledVocab& compiled,
              const ReferenceTokenizer& reference,
              std::span<const std::string> texts)
      : compiled_(compiled), splits_(texts.size() + 1) {
    for (const std::string& text : texts) {
      // Copy to a buffer of exactly this size, so that a sanitizer catches any
      // read past the end.
      const auto& copy = copies_.emplace_back(text.begin(), text.end());
      texts_.emplace_back(copy.data(), copy.size());
    }
    reference.TokenizeBatch(texts_, pieces_, splits_);
  }

  std::string_view DiffersOnBatch() const {
    return Differs([&](Tokenizer& tokenizer, Pieces& out) {
      std::vector<int64_t> splits(splits_.size());
      tokenizer.TokenizeBatch(texts_, out, splits);
      return splits == splits_ && out.size() == pieces_.size() &&
             Match(out, 0, 0, out.size());
    });
  }

  // Checks TokenizeStarts: each result must be a prefix of the text's pieces,
  // and all of them if it reports that the whole text was read.
  std::string_view DiffersOnStarts(size_t reach) const {
    return Differs([&](Tokenizer& tokenizer, Pieces& out) {
      std::vector<int64_t> splits(splits_.size());
      std::vector<size_t> reaches(texts_.size(), reach);
      tokenizer.TokenizeStarts(texts_, reaches, out, splits);
      for (size_t i = 0; i < texts_.size(); ++i) {
        const size_t count = splits[i + 1] - splits[i];
        const bool is_whole = reaches[i] == texts_[i].size();
        if (is_whole ? count != CountOf(i)
                     : count > CountOf(i) || reach >= texts_[i].size()) {
          return false;
        }
        if (!Match(out, splits[i], splits_[i], count)) return false;
      }
      return true;
    });
  }

  std::string_view DiffersOnEach(size_t limit) const {
    return Differs([&](Tokenizer& tokenizer, Pieces& out) {
      for (size_t i = 0; i < texts_.size(); ++i) {
        const size_t first = out.size();
        const size_t count = std::min(limit, CountOf(i));
        tokenizer.Tokenize(texts_[i], out, limit);
        if (out.size() != first + count) return false;
        if (!Match(out, first, splits_[i], count)) return false;
      }
      return true;
    });
  }

 private:
  template <typename Agrees>
  std::string_view Differs(Agrees agrees) const {
    for (const Backend& backend : AvailableBackends()) {
      Tokenizer tokenizer(compiled_, backend);
      // Tokenize with offsets first, so that the call without offsets reuses
      // those cache entries.
      for (const bool with_origins : {true, false}) {
        Pieces out{.with_origins = with_origins};
        if (!agrees(tokenizer, out)) return backend.name;
      }
    }
    return "";
  }

  size_t CountOf(size_t text) const {
    return splits_[text + 1] - splits_[text];
  }

  bool Match(const Pieces& out, size_t first, size_t first_expected,
             size_t count) const {
    const auto equal = [&](const auto& given, const auto& expected) {
      return std::ranges::equal(given.span().subspan(first, count),
                                expected.span().subspan(first_expected, count));
    };
    return equal(out.ids, pieces_.ids) &&
           (!out.with_origins || equal(out.origins, pieces_.origins));
  }

  const CompiledVocab& compiled_;
  std::vector<std::vector<char>> copies_;
  std::vector<std::string_view> texts_;
  Pieces pieces_ = {.with_origins = true};
  std::vector<int64_t> splits_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TOKENIZER_TOKENIZER_TESTING_H_
