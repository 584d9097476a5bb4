#include "cc/core/bpe/bpe_reference.h"

#include <algorithm>

#include "cc/core/text/character_class.h"
#include "cc/core/text/marked_chars.h"

namespace bertprep {
namespace {

// How many characters GPT-2's pattern matches at the start of `chars`:
//
//   's|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+
size_t MatchPattern(std::span<const Char> chars) {
  for (const std::u32string_view each :
       {U"'s", U"'t", U"'re", U"'ve", U"'m", U"'ll", U"'d"}) {
    const auto start = chars.first(std::min(each.size(), chars.size()));
    if (std::ranges::equal(start, each, {}, &Char::code)) return each.size();
  }
  size_t size = chars[0].code == ' ' && chars.size() > 1 ? 1 : 0;
  const unicode::CharacterClass kind = unicode::ClassOf(chars[size].code);
  while (size < chars.size() && unicode::ClassOf(chars[size].code) == kind)
    ++size;
  const bool leaves_last = kind == unicode::CharacterClass::kSpace &&
                           size > 1 && size < chars.size();
  return leaves_last ? size - 1 : size;
}

}  // namespace

BpeReference::BpeReference(const Vocab& vocab, const AddedTokens& added)
    : options_(vocab.options()),
      added_(added),
      steps_(vocab.section("steps")),
      rules_(vocab) {
  for (size_t rank = 0; rank < rules_.merge_count(); ++rank)
    ranks_[{rules_.merge(rank).left, rules_.merge(rank).right}] = rank;
}

void BpeReference::AppendSegment(std::string_view text, Extent segment,
                                 Pieces& out) const {
  MarkedChars marked(steps_, added_, options_);
  marked.Start(text, segment);
  std::vector<Char> chars;
  for (auto some = marked.Next(); !some.empty(); some = marked.Next())
    chars.insert(chars.end(), some.begin(), some.end());

  const auto is_token = [](const Char& c) {
    return c.code >= MarkedText::kFirstToken;
  };
  for (auto begin = chars.begin(); begin != chars.end();) {
    if (is_token(*begin)) {
      out.Append(static_cast<int32_t>(begin->code - MarkedText::kFirstToken),
                 {begin->extent, true});
      ++begin;
      continue;
    }
    const auto end = std::find_if(begin, chars.end(), is_token);
    const bool starts_text = segment.begin == 0 && begin == chars.begin();
    for (Word& word : options_.byte_level
                          ? SplitByPattern({begin, end})
                          : SplitAtMarks({begin, end}, starts_text)) {
      Merge(word);
      for (const BpeSymbol& piece : word) {
        out.Append(piece.id,
                   {rules_.ExtentOf(piece, text, /*starts_text=*/true),
                    &piece == word.data()});
      }
    }
    begin = end;
  }
}

std::vector<BpeReference::Word> BpeReference::SplitByPattern(
    std::vector<Char> chars) const {
  const bool adds_prefix = options_.prefix_space && chars[0].code != ' ';
  if (adds_prefix) chars.insert(chars.begin(), {' ', chars[0].extent});
  std::vector<Word> words;
  for (std::span<const Char> rest = chars; !rest.empty();) {
    const size_t size = MatchPattern(rest);
    words.emplace_back();
    for (const Char& c : rest.first(size))
      rules_.AppendSymbols(c, words.back());
    rest = rest.subspan(size);
  }
  words[0][0].has_prefix = adds_prefix;
  return words;
}

std::vector<BpeReference::Word> BpeReference::SplitAtMarks(
    std::span<const Char> chars, bool starts_text) const {
  MetaspaceSplitter splitter(rules_.metaspace());
  splitter.StartStretch(starts_text);
  std::vector<Word> words;
  for (const Char& c : chars) {
    splitter.Take(c, [&](Char each, bool starts_word) {
      if (starts_word) words.emplace_back();
      rules_.AppendSymbols(each, words.back());
    });
  }
  return words;
}

// Merges the adjacent pair of lowest rank, the leftmost on a tie, until no pair
// has a merge rule.
void BpeReference::Merge(Word& word) const {
  while (true) {
    std::pair<size_t, size_t> best = {SIZE_MAX, 0};
    for (size_t i = 0; i + 1 < word.size(); ++i) {
      const auto found = ranks_.find({word[i].id, word[i + 1].id});
      if (found != ranks_.end()) best = std::min(best, {found->second, i});
    }
    const auto [rank, i] = best;
    if (rank == SIZE_MAX) return;
    word[i].id = rules_.merge(rank).merged;
    word[i].extent.end = word[i + 1].extent.end;
    word.erase(word.begin() + i + 1);
  }
}

}  // namespace bertprep
