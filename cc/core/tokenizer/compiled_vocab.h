#ifndef BERTPREP_CC_CORE_LOOKUP_COMPILED_VOCAB_H_
#define BERTPREP_CC_CORE_LOOKUP_COMPILED_VOCAB_H_

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "cc/core/lookup/alphabet.h"
#include "cc/core/lookup/char_table.h"
#include "cc/core/lookup/trie.h"
#include "cc/core/lookup/word_table.h"
#include "cc/core/vocab/vocab.h"
#include "cc/core/words/added_tokens.h"

namespace bertprep {

// A vocabulary with its lookup structures. It is never stored, so it is free to
// change between releases, and never modified, so threads share it.
struct CompiledVocab {
  // The most letters that a word may have and still walk with the others.
  static constexpr size_t kMaxShortWord = 256;

  explicit CompiledVocab(std::string_view serialized)
      : vocab(serialized),
        max_short_word(
            std::min({kMaxShortWord, vocab.options().max_chars_per_word,
                      vocab.options().max_bytes_per_word / 4})),
        max_walked_word(vocab.options().split_unknown_characters
                            ? 0
                            : std::min(max_short_word,
                                       vocab.options().max_chars_per_token)),
        added(vocab),
        alphabet(vocab),
        trie(vocab, alphabet),
        chars(vocab, added, alphabet, trie),
        words(vocab, added, alphabet, chars,
              std::min(max_short_word, vocab.options().max_chars_per_token)) {}

  size_t MemoryBytes() const {
    return vocab.MemoryBytes() + added.MemoryBytes() + alphabet.MemoryBytes() +
           trie.MemoryBytes() + words.MemoryBytes() + chars.MemoryBytes();
  }

  // Tells this one from every other that the process has made. Never zero.
  static inline std::atomic<uint64_t> last_serial = 0;
  const uint64_t serial = ++last_serial;

  const Vocab vocab;
  const size_t max_short_word;   // Up to this many letters pass every limit.
  const size_t max_walked_word;  // And need no option of WordPiece.
  const AddedTokens added;
  const Alphabet alphabet;
  const Trie trie;
  const CharTable chars;
  const WordTable words;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_LOOKUP_COMPILED_VOCAB_H_
