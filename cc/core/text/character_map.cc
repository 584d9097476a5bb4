#include "cc/core/text/character_map.h"

#include <algorithm>
#include <cstring>

#include "cc/core/base/error.h"
#include "cc/core/base/utf8.h"

namespace bertprep {
namespace {

// One element of the double array, in the format of Darts-clone: a node, or the
// value of a node that ends a key. A node's child for a byte is at `index ^
// offset ^ byte`, and its value is at `index ^ offset`.
struct TrieUnit {
  static constexpr uint32_t kIsValue = 1U << 31;

  uint32_t bits;

  bool is_value() const { return (bits & kIsValue) != 0; }
  uint32_t value() const { return bits & ~kIsValue; }
  uint32_t label() const { return bits & (kIsValue | 0xFF); }
  bool ends_key() const { return (bits & 1U << 8) != 0; }
  uint32_t offset() const { return bits >> 10 << ((bits >> 9 & 1) * 8); }
};

[[noreturn]] void RefuseMap(std::string_view fault) {
  Refuse("the character map (precompiled_charsmap) is damaged: ", fault,
         "; copy or download the tokenizer's files again.");
}

}  // namespace

CharacterMap::CharacterMap(std::string_view serialized) {
  uint32_t trie_bytes = 0;
  if (serialized.size() < sizeof trie_bytes) RefuseMap("it has no header");
  std::memcpy(&trie_bytes, serialized.data(), sizeof trie_bytes);
  serialized.remove_prefix(sizeof trie_bytes);
  if (trie_bytes == 0 || trie_bytes % sizeof(uint32_t) != 0 ||
      trie_bytes > serialized.size()) {
    RefuseMap("its trie does not have the size that it states");
  }
  units_.resize(trie_bytes / sizeof(uint32_t));
  std::memcpy(units_.data(), serialized.data(), trie_bytes);
  replacements_ = serialized.substr(trie_bytes);
  if (utf8::ValidSize(replacements_) != replacements_.size()) {
    RefuseMap("its replacements are not UTF-8");
  }
  size_t size = 0;
  for (const char byte : replacements_) {
    size = byte == 0 ? 0 : size + (utf8::IsContinuation(byte) ? 0 : 1);
    longest_replacement_ = std::max(longest_replacement_, size);
  }
  CheckUnits();
}

void CharacterMap::CheckUnits() const {
  for (size_t i = 0; i < units_.size(); ++i) {
    const TrieUnit unit = {units_[i]};
    if (unit.is_value() && i > 0) continue;
    const size_t children = i ^ unit.offset();
    if ((children | 0xFF) >= units_.size()) {
      RefuseMap("a node points out of its trie");
    }
    if (!unit.ends_key()) continue;
    const uint32_t start = TrieUnit{units_[children]}.value();
    if (start > replacements_.size() ||
        utf8::IsContinuation(replacements_[start])) {
      RefuseMap("a key has no replacement");
    }
  }
}

CharacterMap::Match CharacterMap::Find(std::string_view text) const {
  uint32_t children = TrieUnit{units_[0]}.offset();
  for (const char each : text) {
    const auto byte = static_cast<uint8_t>(each);
    const TrieUnit unit = {units_[children ^ byte]};
    if (byte == 0 || unit.label() != byte) return {std::nullopt, false};
    children ^= byte ^ unit.offset();
    if (unit.ends_key()) {
      return {&replacements_[TrieUnit{units_[children]}.value()], true};
    }
  }
  return {std::nullopt, true};
}

}  // namespace bertprep
