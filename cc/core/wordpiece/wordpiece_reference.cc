#include "cc/core/tokenizer/reference_tokenizer.h"

#include <algorithm>
#include <string>

#include "cc/core/base/utf8.h"

namespace bertprep {

ReferenceTokenizer::ReferenceTokenizer(const Vocab& vocab)
    : vocab_(vocab), added_(vocab) {
  for (int32_t id = 0; id < vocab.wordpiece_size(); ++id) {
    ids_[vocab.token(id)] = id;
    longest_token_ = std::max(longest_token_, vocab.token(id).size());
  }
}

void ReferenceTokenizer::Tokenize(std::string_view text, Pieces& out) const {
  size_t pos = 0;
  TokenFinder::Cursor cursor;
  while (const auto token = added_.typed.Next(text, cursor)) {
    TokenizeRange(text, Extent::Of(pos, token->begin), out);
    out.Append(token->id, {ExtentOf(*token, text, vocab_.options()), true});
    pos = token->end;
  }
  TokenizeRange(text, Extent::Of(pos, text.size()), out);
}

void ReferenceTokenizer::TokenizeBatch(std::span<const std::string_view> texts,
                                       Pieces& out,
                                       std::span<int64_t> row_splits) const {
  row_splits[0] = static_cast<int64_t>(out.size());
  for (size_t i = 0; i < texts.size(); ++i) {
    Tokenize(texts[i], out);
    row_splits[i + 1] = static_cast<int64_t>(out.size());
  }
}

void ReferenceTokenizer::TokenizeRange(std::string_view text, Extent range,
                                       Pieces& out) const {
  WordSplitter words(vocab_.options(), added_);
  words.Start(text, range);
  while (const Word* word = words.Next()) {
    const size_t size_before = out.size();
    if (word->added_id != kNoId) {
      out.Append(word->added_id, {word->extent, true});
    } else if (word->too_long || !SplitWord(*word, out)) {
      out.Truncate(size_before);
      out.Append(vocab_.options().unk_id, {word->extent, true});
    }
  }
}

// WordPiece: take the longest token that fits, and go on from where it ends.
bool ReferenceTokenizer::SplitWord(const Word& word, Pieces& out) const {
  const VocabOptions& options = vocab_.options();
  for (size_t begin = 0; begin < word.chars.size();) {
    size_t end = begin + std::min({word.chars.size() - begin, longest_token_,
                                   options.max_chars_per_token});
    while (end > begin && Find(word, begin, end) == kNoId) --end;
    int32_t id = Find(word, begin, end);
    if (end == begin) {
      if (!options.split_unknown_characters) return false;
      id = begin == 0 ? options.unk_id : kNoId;
      ++end;
    }
    const Extent extent{word.chars[begin].extent.begin,
                        word.chars[end - 1].extent.end};
    out.Append(id, {extent, begin == 0});
    begin = end;
  }
  return true;
}

int32_t ReferenceTokenizer::Find(const Word& word, size_t begin,
                                 size_t end) const {
  std::string token = begin > 0 ? vocab_.options().suffix_indicator : "";
  for (size_t i = begin; i < end; ++i) utf8::Append(word.chars[i].code, token);
  const auto found = ids_.find(token);
  return found == ids_.end() ? kNoId : found->second;
}

}  // namespace bertprep
