#ifndef BERTPREP_CC_CORE_WORDPIECE_SPLIT_WORD_H_
#define BERTPREP_CC_CORE_WORDPIECE_SPLIT_WORD_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "cc/core/wordpiece/wordpiece.h"

namespace bertprep {

// Returns the longest token at word[begin] that is within
// `max_chars_per_token`. `word` must be followed by kNoSymbol.
inline Trie::Match LongestPiece(const WordPiece& model, std::span<Symbol> word,
                                size_t begin) {
  const size_t limit = model.vocab().options().max_chars_per_token;
  if (word.size() - begin <= limit) [[likely]] {
    return model.trie.Longest(&word[begin], begin > 0);
  }
  const Symbol hidden = std::exchange(word[begin + limit], kNoSymbol);
  const Trie::Match match = model.trie.Longest(&word[begin], begin > 0);
  word[begin + limit] = hidden;
  return match;
}

// Splits `word` by greedy longest match, writes the ids, and returns their
// count, which is at most word.size(). `word` needs one writable element after
// its end.
//
// `on_piece(i, begin, end)` reports the symbols that piece i covers. If the
// word turns out to be unknown, piece 0 is reported again, and the later call
// replaces all earlier ones.
template <typename OnPiece>
size_t SplitWord(const WordPiece& model, std::span<Symbol> word, int32_t* ids,
                 OnPiece on_piece) {
  *(word.data() + word.size()) = kNoSymbol;
  size_t count = 0;
  for (size_t begin = 0; begin < word.size();) {
    Trie::Match match = LongestPiece(model, word, begin);
    if (match.id == kNoId) [[unlikely]] {
      const VocabOptions& options = model.vocab().options();
      if (options.split_unknown_characters) {
        match = {begin == 0 ? options.unk_id : kNoId, 1};
      } else {
        count = begin = 0;
        match = {options.unk_id, static_cast<uint32_t>(word.size())};
      }
    }
    on_piece(count, begin, begin + match.size);
    ids[count++] = match.id;
    begin += match.size;
  }
  return count;
}

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_WORDPIECE_SPLIT_WORD_H_
