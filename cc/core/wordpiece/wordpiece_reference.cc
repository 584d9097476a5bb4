#include "cc/core/wordpiece/wordpiece_reference.h"

#include <algorithm>
#include <string>

#include "cc/core/base/utf8.h"

namespace bertprep {

WordPieceReference::WordPieceReference(const Vocab& vocab,
                                       const AddedTokens& added)
    : vocab_(vocab), added_(added) {
  for (int32_t id = 0; id < vocab.model_size(); ++id) {
    ids_[vocab.token(id)] = id;
    longest_token_ = std::max(longest_token_, vocab.token(id).size());
  }
}

void WordPieceReference::AppendSegment(std::string_view text, Extent segment,
                                       Pieces& out) const {
  WordSplitter words(vocab_.options(), added_);
  words.Start(text, segment);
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

// Appends the longest token that matches, and repeats from where it ends.
// Returns false if some part of the word matches no token.
bool WordPieceReference::SplitWord(const Word& word, Pieces& out) const {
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

int32_t WordPieceReference::Find(const Word& word, size_t begin,
                                 size_t end) const {
  std::string token = begin > 0 ? vocab_.options().suffix_indicator : "";
  for (size_t i = begin; i < end; ++i) utf8::Append(word.chars[i].code, token);
  const auto found = ids_.find(token);
  return found == ids_.end() ? kNoId : found->second;
}

}  // namespace bertprep
