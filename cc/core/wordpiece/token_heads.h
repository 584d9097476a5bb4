#ifndef BERTPREP_CC_CORE_WORDPIECE_TOKEN_HEADS_H_
#define BERTPREP_CC_CORE_WORDPIECE_TOKEN_HEADS_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "cc/core/text/added_tokens.h"
#include "cc/core/trie/alphabet.h"
#include "cc/core/wordpiece/tiles.h"

namespace bertprep {

// Finds where normalized added tokens might begin among WordPiece's packed
// characters (tiles), by hashing. The head of a token is the letters that it
// begins with.
class TokenHeads {
 public:
  static constexpr size_t kMaxShortSize = 4;
  static constexpr int kShortBits = 16;

  TokenHeads(const AddedTokens& added, const Alphabet& alphabet);

  // Mixes one packed character (tile) into a running hash. `Unsigned` is
  // uint32_t, or a vector of them to update several hashes at once.
  template <typename Unsigned>
  [[gnu::always_inline]] static void Mix(const Unsigned& tile, Unsigned& hash) {
    hash = (hash ^ (hash >> 15) ^ tile) * 0x9E3779B1;
  }

  // Returns how many characters the quick filter hashes, or 0 if there are no
  // heads (the leading letters of added tokens). No head is shorter.
  size_t short_size() const { return short_size_; }
  // The quick filter. Indexed by the top kShortBits of the hash of short_size()
  // characters, it is 1 if an added token might begin with them. It is padded
  // for 4-byte gathers.
  const uint8_t* short_hashes() const { return short_hashes_.data(); }

  // Checks the character (tile) indexes that passed the quick filter, which
  // must ascend. A token made only of letters is replaced by one tile that
  // holds its id and is a word by itself (kAlone). The leading letters of any
  // other token send their word to the slow path.
  void Mark(std::span<const int32_t> candidates, Tiles& work) const;

  size_t MemoryBytes() const;

 private:
  static constexpr int kWholeBits = 18;

  struct Head {
    std::vector<int32_t> tiles;
    // The token's id if these letters are the whole token, or kNoId if only the
    // slow path can match the token.
    int32_t id;
  };

  const Head* Find(const int32_t* tiles) const;

  size_t short_size_ = 0;
  size_t longest_ = 0;
  std::vector<uint8_t> short_hashes_;
  // A bit filter on the hashes of whole heads, which avoids most lookups in
  // `heads_`.
  std::vector<bool> whole_hashes_;
  std::unordered_multimap<uint32_t, Head> heads_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_WORDPIECE_TOKEN_HEADS_H_
