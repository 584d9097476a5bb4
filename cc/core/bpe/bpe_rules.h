#ifndef BERTPREP_CC_CORE_BPE_BPE_RULES_H_
#define BERTPREP_CC_CORE_BPE_BPE_RULES_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "cc/core/text/metaspace.h"
#include "cc/core/text/normalizer.h"
#include "cc/core/text/pieces.h"
#include "cc/core/vocab/vocab.h"

namespace bertprep {

// One token of a word while BPE is merging it.
struct BpeSymbol {
  int32_t id;
  Extent extent;
  bool is_unknown = false;
  // Whether the token begins with a prefix space that is not in the text.
  bool has_prefix = false;
};

// The validated BPE data of a serialized vocabulary: its merges, and the tokens
// of single bytes and characters.
class BpeRules {
 public:
  static constexpr size_t kMaxMerges = (size_t{1} << 20) - 1;

  struct Merge {
    int32_t left;
    int32_t right;
    // The token whose text is that of `left` followed by that of `right`.
    int32_t merged;
  };

  // Refuses a vocabulary that is damaged, or that lacks a token for some input.
  // `vocab` must outlive the rules.
  explicit BpeRules(const Vocab& vocab);

  // Merges are indexed by rank, and a lower rank is applied first. If a pair is
  // listed twice, the later entry's rank is used.
  size_t merge_count() const { return merges_.size() / sizeof(Merge); }
  Merge merge(size_t rank) const;

  const Metaspace& metaspace() const { return metaspace_; }

  // These two return the id of the token for one byte or character, or kNoId.
  int32_t IdOfByte(uint8_t byte) const { return byte_ids_[byte]; }
  int32_t IdOfCharacter(char32_t code) const;

  // Appends the initial, unmerged symbols of a normalized character.
  void AppendSymbols(Char c, std::vector<BpeSymbol>& word) const;

  // How many spaces `trim_offsets` removes from each end of a token's extent.
  struct Spaces {
    uint32_t leading;
    uint32_t trailing;
  };
  Spaces SpacesOf(int32_t id) const;

  // Returns the extent of a fully merged piece, without its outer spaces if
  // `trim_offsets` is set.
  Extent ExtentOf(const BpeSymbol& piece, std::string_view text,
                  bool starts_text) const;

  size_t MemoryBytes() const { return 32 * character_ids_.size(); }

 private:
  void FindSymbols();
  void CheckSymbols() const;
  void CheckMerges() const;

  const Vocab& vocab_;
  const VocabOptions& options_;
  const std::string_view merges_;
  Metaspace metaspace_;
  std::array<int32_t, 256> byte_ids_;
  std::unordered_map<char32_t, int32_t> character_ids_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_BPE_BPE_RULES_H_
