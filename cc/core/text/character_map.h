#ifndef BERTPREP_CC_CORE_TEXT_CHARACTER_MAP_H_
#define BERTPREP_CC_CORE_TEXT_CHARACTER_MAP_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bertprep {

// SentencePiece's `precompiled_charsmap`: the size of a trie, the trie as a
// double array of bytes, and the replacements, each ended by a NUL.
class CharacterMap {
 public:
  // Hugging Face looks a longer grapheme up a character at a time.
  static constexpr size_t kMaxGraphemeBytes = 5;

  struct Match {
    // That of the shortest key that the text begins with. Hugging Face puts it
    // for the whole text.
    std::optional<std::string_view> replacement;
    bool begins_key;  // There is a replacement, or more text may find one.
  };

  CharacterMap() = default;

  // Refuses bytes that are damaged, so that Find need check nothing.
  explicit CharacterMap(std::string_view serialized);

  // The map must have been made from bytes.
  Match Find(std::string_view text) const;

  // In characters.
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
