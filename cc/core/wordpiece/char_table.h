#ifndef BERTPREP_CC_CORE_WORDPIECE_CHAR_TABLE_H_
#define BERTPREP_CC_CORE_WORDPIECE_CHAR_TABLE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "cc/core/text/added_tokens.h"
#include "cc/core/text/normalizer.h"
#include "cc/core/trie/alphabet.h"
#include "cc/core/trie/trie.h"
#include "cc/core/vocab/vocab.h"

namespace bertprep {

// A tile says what stands at one character's place. It is a kind and a value in
// one plain integer, so that a vector of them is worked on as one is.
namespace tile {

// The order matters: the passes test for ranges of kinds.
enum Kind : uint8_t {
  // Inside a word.
  kLetter,   // The value is its symbol.
  kComplex,  // Needs the Normalizer itself, or may begin an added token.
  kPiece,    // A piece begins here, and the value is its id.
  kHard,     // A word begins here that only the general path can take.
  // Between words.
  kAlone,   // A word on its own, and the value is its id.
  kRunEnd,  // NUL, which a window has between its runs and nowhere else.
  kSpace,
  // Gone once a text is decoded.
  kLetters,  // Several, as Hangul gives: see `CharTable::Expansion`.
  kAccent,   // Stripped, and taken into the extent of the letter before it.
  kDeleted,
};

inline constexpr int kKindBits = 4;
inline constexpr int32_t kKindMask = (1 << kKindBits) - 1;

constexpr int32_t Of(Kind kind, int32_t value = 0) {
  return value << kKindBits | kind;
}
constexpr Kind KindOf(int32_t tile) {
  return static_cast<Kind>(tile & kKindMask);
}
constexpr int32_t ValueOf(int32_t tile) { return tile >> kKindBits; }

}  // namespace tile

// Normalizing, classifying and looking up a character, done ahead for the
// Basic Multilingual Plane so that each costs one load. The table is filled by
// running the Normalizer, and holds no rule of its own.
class CharTable {
 public:
  static constexpr char32_t kSize = unicode::kTableSize;

  CharTable(const Vocab& vocab, const AddedTokens& added,
            const Alphabet& alphabet, const Trie& trie);

  const int32_t* tiles() const { return tiles_.data(); }
  int32_t operator[](char32_t code) const {
    return tiles_[code < kSize ? code : unicode::kOutsideTable];
  }

  // Whether the character ends the word before it, whatever that word is.
  bool EndsWord(char32_t code) const {
    const tile::Kind kind = tile::KindOf((*this)[code]);
    return kind == tile::kSpace || kind == tile::kAlone;
  }

  // The letters that a tile of kLetters stands for: no more than the character
  // has bytes.
  std::span<const int32_t> Expansion(int32_t letters) const {
    const auto& [tiles, size] = expansions_[tile::ValueOf(letters)];
    return {tiles.data(), size};
  }

  size_t MemoryBytes() const;

 private:
  struct Letters {
    std::array<int32_t, 3> tiles;
    uint32_t size;
  };

  int32_t TileFor(std::span<const Char> normalized, const VocabOptions& options,
                  const Alphabet& alphabet, const Trie& trie);

  std::vector<int32_t> tiles_;
  std::vector<Letters> expansions_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_WORDPIECE_CHAR_TABLE_H_
