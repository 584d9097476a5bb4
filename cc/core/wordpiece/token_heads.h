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

// Finds the heads of added tokens among the tiles, by hashing.
class TokenHeads {
 public:
  static constexpr size_t kMaxShortSize = 4;
  static constexpr int kShortBits = 16;

  TokenHeads(const AddedTokens& added, const Alphabet& alphabet);

  // Adds a tile to a hash, or a vector of tiles to as many hashes.
  template <typename Unsigned>
  [[gnu::always_inline]] static void Mix(const Unsigned& tile, Unsigned& hash) {
    hash = (hash ^ (hash >> 15) ^ tile) * 0x9E3779B1;
  }

  // Every head has so many tiles, or more. It is 0 if there is no head.
  size_t short_size() const { return short_size_; }
  // A quick test: by the top kShortBits of the hash of so many tiles, whether
  // a head may begin with them. Four bytes can be read at any.
  const uint8_t* short_hashes() const { return short_hashes_.data(); }

  // Takes the places that passed that test, in order. A token
  // of letters becomes one tile that stands alone. Any other head makes its
  // word hard.
  void Mark(std::span<const int32_t> candidates, Tiles& work) const;

  size_t MemoryBytes() const;

 private:
  static constexpr int kWholeBits = 18;

  struct Head {
    std::vector<int32_t> tiles;
    int32_t id;  // kNoId if it needs the general path.
  };

  const Head* Find(const int32_t* tiles) const;

  size_t short_size_ = 0;
  size_t longest_ = 0;
  std::vector<uint8_t> short_hashes_;
  std::vector<bool> whole_hashes_;  // Spares most look-ups in `heads_`.
  std::unordered_multimap<uint32_t, Head> heads_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_WORDPIECE_TOKEN_HEADS_H_
