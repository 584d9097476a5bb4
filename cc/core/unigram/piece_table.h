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

// The pieces of a Unigram model, ready to be looked up.
struct PieceTable {
  explicit PieceTable(const Vocab& vocab);

  // The id of the piece that is spelled `text`, or kNoId.
  int32_t Find(std::string_view text) const;

  // The id of the piece that ends at a node of the trie, or kNoId.
  int32_t IdAt(uint32_t node) const {
    const int32_t id = trie.IdAt(node);
    return id != kNoId && lengths[id] > 0 ? id : kNoId;
  }

  size_t MemoryBytes() const;

  const Scores scores;
  const Alphabet alphabet;
  const Trie trie;
  const int32_t unknown_id;
  const std::string_view unknown_text;  // In the vocabulary.
  const bool falls_back_to_bytes;
  // Of each piece, in characters, or 0 if it is unreachable.
  std::vector<uint16_t> lengths;
  std::array<int32_t, 256> byte_ids;  // Those of "<0x00>" and so on, or kNoId.
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_UNIGRAM_PIECE_TABLE_H_
