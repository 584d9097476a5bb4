#ifndef BERTPREP_CC_CORE_UNIGRAM_PIECE_TABLE_H_
#define BERTPREP_CC_CORE_UNIGRAM_PIECE_TABLE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "cc/core/trie/alphabet.h"
#include "cc/core/trie/trie.h"
#include "cc/core/unigram/scores.h"
#include "cc/core/vocab/vocab.h"

namespace bertprep {

// The lookup structures for a Unigram model's pieces: their trie, scores and
// lengths.
struct PieceTable {
  explicit PieceTable(const Vocab& vocab);

  // Returns the id of the piece whose text is `text`, or kNoId.
  int32_t Find(std::string_view text) const;

  // Returns the id of the piece that ends at a trie node, or kNoId.
  int32_t IdAt(uint32_t node) const {
    const int32_t id = trie.IdAt(node);
    return id != kNoId && lengths[id] > 0 ? id : kNoId;
  }

  size_t MemoryBytes() const;

  const Scores scores;
  const Alphabet alphabet;
  const Trie trie;
  const int32_t unknown_id;
  // The unknown token's text, such as "<unk>". It points into the vocabulary.
  const std::string_view unknown_text;
  const bool falls_back_to_bytes;
  // Each piece's length in characters, or 0 for a special token that must never
  // be matched.
  std::vector<uint16_t> lengths;
  // The ids of the byte fallback tokens "<0x00>" to "<0xFF>", or kNoId.
  std::array<int32_t, 256> byte_ids;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_UNIGRAM_PIECE_TABLE_H_
