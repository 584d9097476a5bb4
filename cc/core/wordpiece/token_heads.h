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

// Finds where normalized added tokens may begin in WordPiece's tiles, by
// hashing. The head of a token is the letters that it begins with.
class TokenHeads {
 public:
  static constexpr size_t kMaxShortSize = 4;
  static constexpr int kShortBits = 16;

  TokenHeads(const AddedTokens& added, const Alphabet& alphabet);

  // Mixes one tile into a running hash. `Unsigned` is uint32_t, or a vector of
  // them to update several hashes at once.
  template <typename Unsigned>
  [[gnu::always_inline]] static void Mix(const Unsigned& tile, Unsigned& hash) {
    hash = (hash ^ (hash >> 15) ^ tile) * 0x9E3779B1;
  }

  // How many tiles the quick filter hashes. No head is shorter. It is 0 if
  // there are no heads.
  size_t short_size() const { return short_size_; }
  // The quick filter. Indexed by the top kShortBits of the hash of short_size()
  // tiles, it is 1 if a head may begin with them. It is padded for 4-byte
  // gathers.
  const uint8_t* short_hashes() const { return short_hashes_.data(); }

  // Checks the tile indexes that passed the quick filter, which must ascend. A
  // token made only of letters is replaced by one kAlone tile with its id. Any
  // other head sends its word to the slow path.
  void Mark(std::span<const int32_t> candidates, Tiles& work) const;

  size_t MemoryBytes() const;

 private:
  static constexpr int kWholeBits = 18;

  struct Head {
    std::vector<int32_t> tiles;
    // The token's id if the head is all of it, or kNoId if it needs the slow
    // path.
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
