#ifndef BERTPREP_CC_CORE_BPE_BYTE_TABLES_H_
#define BERTPREP_CC_CORE_BPE_BYTE_TABLES_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "cc/core/bpe/bpe_rules.h"
#include "cc/core/bpe/merge_table.h"
#include "cc/core/text/steps.h"

namespace bertprep {

// Lookup tables for the SIMD passes of byte-level BPE. The normalizer must have
// no steps but NFC and lower-casing, and the passes take only text that the
// normalizer leaves unchanged.
class ByteTables {
 public:
  // A character's traits are its unicode::CharacterClass in the low two bits,
  // and the flags below.
  static constexpr int32_t kClassMask = 3;
  static constexpr int32_t kRunEnd = 1 << 2;
  static constexpr int32_t kSpaceByte = 1 << 3;  // The character is ' '.
  // The character is invalid, or normalization may change it.
  static constexpr int32_t kHard = 1 << 4;
  // NFC might swap two adjacent characters only if the first has the flag
  // kLeads and the second has kFollows.
  static constexpr int32_t kLeads = 1 << 5;
  static constexpr int32_t kFollows = kLeads << 1;

  // `steps` must outlive the tables.
  ByteTables(const Vocab& vocab, const BpeRules& rules, const MergeTable& table,
             const Steps& steps);

  // Returns the traits of the character `bytes` when it follows the text
  // `before`. The result is kHard, which asks for the slow path, unless `bytes`
  // is one valid character that normalization leaves unchanged there.
  int32_t TraitsAfter(std::string_view before, std::string_view bytes) const;

  size_t MemoryBytes() const;

  std::array<int32_t, 256> ids;  // The token id of each byte.
  // The merge key (see Symbols) of each pair of bytes, indexed by `first |
  // second << 8`.
  std::vector<int32_t> keys;
  // The traits of each character of the Basic Multilingual Plane, padded for
  // 4-byte gathers.
  std::vector<uint8_t> traits;
  // For each id, what to add to a PackedExtent to apply `trim_offsets`.
  std::vector<int32_t> trims;

 private:
  int32_t TraitsOf(char32_t code) const;

  const Steps& steps_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_BPE_BYTE_TABLES_H_
