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

// A tile describes one normalized character for WordPiece's passes. It packs a
// kind and a value into one int32, so that SIMD code handles one in each lane.
namespace tile {

// The passes compare kinds with < and >=, so the order matters.
enum Kind : uint8_t {
  // Kinds that occur inside a word:
  kLetter,  // An ordinary character. The value is its trie symbol.
  // A character that needs the full Normalizer, or might begin an added token.
  kComplex,
  // The first character of a matched piece. The value is the piece's id.
  kPiece,
  kHard,  // The first character of a word that needs the slow path.

  // Kinds that separate words:
  kAlone,  // A word by itself, such as punctuation. The value is its id.
  // The NUL that a window has after each run (roughly a word), and nowhere
  // else.
  kRunEnd,
  kSpace,

  // Kinds that occur only in the CharTable, and that decoding removes:

  // Expands to several letters, as Hangul does. See `CharTable::Expansion`.
  kLetters,
  // A stripped accent, which extends the extent of the letter before it.
  kAccent,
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

// Maps each character of the Basic Multilingual Plane to its tile (an int32
// that packs a kind and a value), so that one load normalizes the character,
// classifies it and finds its trie symbol. The table is filled by running the
// Normalizer, and has no Unicode rule of its own.
class CharTable {
 public:
  static constexpr char32_t kSize = unicode::kTableSize;

  CharTable(const Vocab& vocab, const AddedTokens& added,
            const Alphabet& alphabet, const Trie& trie);

  const int32_t* tiles() const { return tiles_.data(); }
  int32_t operator[](char32_t code) const {
    return tiles_[code < kSize ? code : unicode::kOutsideTable];
  }

  // Whether a word always ends before `code`: it is a space, or a word by
  // itself.
  bool EndsWord(char32_t code) const {
    const tile::Kind kind = tile::KindOf((*this)[code]);
    return kind == tile::kSpace || kind == tile::kAlone;
  }

  // Given the table's entry (tile) for a character that normalizes to several
  // letters, returns a tile for each letter. There are never more letters than
  // the character has UTF-8 bytes.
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
