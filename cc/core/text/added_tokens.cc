#include "cc/core/text/added_tokens.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "cc/core/base/utf8.h"
#include "cc/core/text/normalizer.h"
#include "cc/core/text/step_normalizer.h"
#include "cc/core/text/unicode.h"

namespace bertprep {
namespace {

// Whether BERT's normalizer puts a space on each side of `code`, as it does for
// CJK ideographs.
bool IsPadded(char32_t code, const VocabOptions& options) {
  return PropertiesOf(code, options).kind == unicode::Kind::kIdeograph &&
         RoleOf(code, options) == WordRole::kAlone && !options.keep_whitespace;
}

std::u32string HeadOf(std::string_view token, const VocabOptions& options) {
  std::u32string head;
  for (size_t pos = 0; pos < token.size();) {
    const auto [code, size] = utf8::Decode(token, pos);
    if (RoleOf(code, options) != WordRole::kLetter) break;
    head += code;
    pos += size;
  }
  return head;
}

// Whether WordPiece's scan ends a word at this byte.
bool EndsRun(char byte) {
  return (byte & 0x80) == 0 && !IsAsciiLetterOrDigit(byte);
}

TokenFinder FinderOf(const Vocab& vocab, bool is_normalized) {
  const VocabOptions& options = vocab.options();
  const Steps steps(is_normalized ? vocab.section("steps") : "");
  const auto normalize = [&](std::string_view text) {
    return options.model == ModelKind::kWordPiece ? Normalized(text, options)
                                                  : Normalized(text, steps);
  };
  std::vector<TokenFinder::Pattern> patterns;
  for (const AddedToken& token : vocab.whole_tokens()) {
    if (token.normalized != is_normalized) continue;
    const std::string_view text = vocab.token(token.id);
    patterns.push_back({is_normalized ? normalize(text) : std::string(text),
                        token, IsPassedOver(token, options)});
  }
  return TokenFinder(std::move(patterns));
}

}  // namespace

bool IsPassedOver(const AddedToken& token, const VocabOptions& options) {
  return token.special && !options.keep_special_tokens &&
         !std::ranges::binary_search(options.kept_ids, token.id);
}

void NormalizedText::Append(char32_t code, Extent extent,
                            const VocabOptions& options) {
  const bool is_padded = IsPadded(code, options);
  const bool is_space = RoleOf(code, options) == WordRole::kSpace;
  if (is_padded) bytes += ' ';
  utf8::Append(is_space && options.clean_text ? ' ' : code, bytes);
  if (is_padded) bytes += ' ';
  while (extents.size() < bytes.size()) extents.push_back(extent);
}

std::string Normalized(std::string_view token, const VocabOptions& options) {
  Normalizer normalizer(options);
  NormalizedText text;
  for (Extent rest = Extent::Of(0, token.size()); rest.begin < rest.end;) {
    for (const Char& c : normalizer.TakeCluster(token, rest)) {
      text.Append(c.code, c.extent, options);
    }
  }
  return text.bytes;
}

Extent Trimmed(Extent extent, std::string_view value, std::string_view text,
               const VocabOptions& options, bool starts_text) {
  if (!options.trim_offsets) return extent;
  const bool keeps_space =
      options.keeps_first_space && starts_text && extent.begin == 0 &&
      unicode::AfterWhiteSpace(value, 0) == utf8::Decode(value, 0).size;
  for (size_t pos = 0;
       !keeps_space && pos < value.size() && extent.begin < extent.end;) {
    const auto [code, size] = utf8::Decode(value, pos);
    if (!unicode::IsWhiteSpace(code)) break;
    pos += size;
    extent.begin += utf8::Decode(text, extent.begin).size;
  }
  size_t end = extent.end;
  for (size_t pos = value.size(); pos > 0;) {
    const auto [code, size] = utf8::DecodeBefore(value, pos);
    if (!unicode::IsWhiteSpace(code)) break;
    if (end == 0) return extent;
    pos -= size;
    end -= utf8::DecodeBefore(text, end).size;
  }
  return Extent::Of(extent.begin, std::max<size_t>(end, extent.begin));
}

AddedTokens::AddedTokens(const Vocab& vocab)
    : typed(FinderOf(vocab, false)), normalized(FinderOf(vocab, true)) {
  goes_on_after_.set(' ');
  looks_back_ = !normalized.empty() && !vocab.options().split_words;
  for (const auto& pattern : normalized.patterns())
    Note(pattern, vocab.options());
  std::ranges::sort(first_codes_);
}

void AddedTokens::Note(const TokenFinder::Pattern& pattern,
                       const VocabOptions& options) {
  const auto& [text, token, is_passed_over] = pattern;
  const char32_t first = utf8::Decode(text, 0).code;
  // A token that begins with an ideograph is normalized with a space before it.
  // That space is padding, so the ideograph counts as the first character.
  const char32_t second = text.size() > 1 ? utf8::Decode(text, 1).code : 0;
  const bool is_padding = first == ' ' && IsPadded(second, options);
  if (std::u32string head = HeadOf(text, options); head.size() > 1) {
    const bool is_whole =
        std::ssize(head) ==
        std::ranges::count_if(text, std::not_fn(utf8::IsContinuation));
    const bool has_flag =
        is_passed_over || token.single_word || token.lstrip || token.rstrip;
    heads_.push_back(
        {std::move(head), is_whole && !has_flag ? token.id : kNoId});
  } else {
    first_codes_.push_back(is_padding ? second : first);
  }
  looks_back_ |=
      (!is_padding && unicode::IsWhiteSpace(first)) ||
      (token.single_word && RoleOf(first, options) != WordRole::kLetter);
  strips_left_ |= token.lstrip;
  has_single_words_ |= token.single_word;
  for (size_t i = 0; i < text.size(); ++i) {
    if (i + 1 < text.size() ? text[i + 1] == ' ' : token.rstrip) {
      goes_on_after_.set(static_cast<uint8_t>(text[i]));
    }
  }
  // Without `clean_text`, other white space is not turned into ' ' and may end
  // in any byte, so a token might continue across a space after any byte.
  if ((token.single_word && unicode::IsWhiteSpace(first)) ||
      (token.rstrip && !options.clean_text))
    goes_on_after_.set();
}

bool AddedTokens::MayConcern(char32_t code, WordRole role) const {
  // BERT splits words at "_", but \w matches it, so a `single_word` token next
  // to one does not match.
  return std::ranges::binary_search(first_codes_, code) ||
         (has_single_words_ && unicode::IsInWord(code) &&
          role == WordRole::kAlone);
}

TokenFinder::Reach AddedTokens::ReachIn(std::string_view word) const {
  using enum TokenFinder::Reach;
  if (normalized.empty()) return kNone;
  const TokenFinder::Reach reach =
      normalized.ReachIn(word, [](char before, char after) {
        return EndsRun(before) || EndsRun(after);
      });
  return has_single_words_ && (reach != kNone || word == "_") ? kBeyond : reach;
}

}  // namespace bertprep
