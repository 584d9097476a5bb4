#ifndef BERTPREP_CC_CORE_TRIE_ALPHABET_H_
#define BERTPREP_CC_CORE_TRIE_ALPHABET_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "cc/core/vocab/vocab.h"

namespace bertprep {

// A character's index in an Alphabet.
using Symbol = uint32_t;

// The symbol of every character that no token contains. It also terminates a
// word.
inline constexpr Symbol kNoSymbol = 0;

// Numbers the characters of a vocabulary from 1, commonest first, which keeps
// the children of a trie node close together in the double array.
class Alphabet {
 public:
  explicit Alphabet(const Vocab& vocab);

  Symbol SymbolOf(char32_t code) const { return symbols_[IndexOf(code)]; }

  // The number of symbols, including kNoSymbol.
  size_t size() const { return size_; }
  size_t MemoryBytes() const;

 private:
  static constexpr size_t kPageSize = 256;

  size_t IndexOf(char32_t code) const {
    return page_starts_[code / kPageSize] + code % kPageSize;
  }

  // For each page of 256 code points, its offset in `symbols_`. All pages
  // without a vocabulary character share offset 0.
  std::vector<uint32_t> page_starts_;
  std::vector<Symbol> symbols_;
  size_t size_ = 1;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TRIE_ALPHABET_H_
