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

// What the passes of byte-level BPE look up. The steps must be NFC,
// lower-casing or both, and the passes take only text that those leave alone.
class ByteTables {
 public:
  // The traits of a character: its CharacterClass, and these flags.
  static constexpr int32_t kClassMask = 3;
  static constexpr int32_t kRunEnd = 1 << 2;
  static constexpr int32_t kBlank = 1 << 3;  // It is ' '.
  static constexpr int32_t kHard = 1 << 4;
  // NFC may swap a character that leads with a next one that follows.
  static constexpr int32_t kLeads = 1 << 5;
  static constexpr int32_t kFollows = kLeads << 1;

  // `steps` must outlive the tables.
  ByteTables(const Vocab& vocab, const BpeRules& rules, const MergeTable& table,
             const Steps& steps);

  // The traits of what should be one character, after the text `before`.
  int32_t TraitsAfter(std::string_view before, std::string_view bytes) const;

  size_t MemoryBytes() const;

  std::array<int32_t, 256> ids;  // By byte.
  std::vector<int32_t> keys;     // By two bytes, the first one low.
  std::vector<uint8_t> traits;   // By character. Four can be read at any.
  std::vector<int32_t> trims;    // By id: what trimming adds to a place.

 private:
  int32_t TraitsOf(char32_t code) const;

  const Steps& steps_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_BPE_BYTE_TABLES_H_
