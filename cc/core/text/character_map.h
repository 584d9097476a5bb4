#ifndef BERTPREP_CC_CORE_TEXT_CHARACTER_MAP_H_
#define BERTPREP_CC_CORE_TEXT_CHARACTER_MAP_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bertprep {

// SentencePiece's `precompiled_charsmap`, a table of string replacements for
// normalization. Serialized, it is the size of a trie, the trie as a double
// array over bytes, and the NUL-terminated replacements.
class CharacterMap {
 public:
  // Hugging Face looks up a grapheme of at most this many bytes as a whole, and
  // a longer one character by character.
  static constexpr size_t kMaxGraphemeBytes = 5;

  struct Match {
    // The replacement of the shortest key that is a prefix of the text. Hugging
    // Face substitutes it for the whole text, and not just for that prefix.
    std::optional<std::string_view> replacement;
    // Whether a key was found, or the text is a prefix of some key.
    bool begins_key;
  };

  CharacterMap() = default;

  // Validates `serialized` and refuses it if damaged, so that `Find` needs no
  // bounds checks.
  explicit CharacterMap(std::string_view serialized);

  // Looks up `text`. Do not call this on a default-constructed map.
  Match Find(std::string_view text) const;

  // The length of the longest replacement, in characters.
  size_t longest_replacement() const { return longest_replacement_; }

  size_t MemoryBytes() const {
    return units_.size() * sizeof(uint32_t) + replacements_.size();
  }

 private:
  void CheckUnits() const;

  std::vector<uint32_t> units_;
  std::string replacements_;
  size_t longest_replacement_ = 0;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TEXT_CHARACTER_MAP_H_
