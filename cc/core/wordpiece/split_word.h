#ifndef BERTPREP_CC_CORE_LOOKUP_WORDPIECE_H_
#define BERTPREP_CC_CORE_LOOKUP_WORDPIECE_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "cc/core/lookup/compiled_vocab.h"

namespace bertprep {

inline Trie::Match LongestPiece(const CompiledVocab& compiled,
                                std::span<Symbol> word, size_t begin) {
  const size_t limit = compiled.vocab.options().max_chars_per_token;
  if (word.size() - begin <= limit) [[likely]] {
    return compiled.trie.Longest(&word[begin], begin > 0);
  }
  const Symbol hidden = std::exchange(word[begin + limit], kNoSymbol);
  const Trie::Match match = compiled.trie.Longest(&word[begin], begin > 0);
  word[begin + limit] = hidden;
  return match;
}

// WordPiece on the trie. Writes at most an id for each symbol of `word`, which
// has room for a terminator behind it, and returns how many. It tells
// `on_piece(i, begin, end)` which symbols piece i covers; a later call for the
// same i overrides an earlier one.
template <typename OnPiece>
size_t SplitWord(const CompiledVocab& compiled, std::span<Symbol> word,
                 int32_t* ids, OnPiece on_piece) {
  *(word.data() + word.size()) = kNoSymbol;
  size_t count = 0;
  for (size_t begin = 0; begin < word.size();) {
    Trie::Match match = LongestPiece(compiled, word, begin);
    if (match.id == kNoId) [[unlikely]] {
      const VocabOptions& options = compiled.vocab.options();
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

#endif  // BERTPREP_CC_CORE_LOOKUP_WORDPIECE_H_
