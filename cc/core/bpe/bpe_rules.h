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

// A token in a word that BPE is merging.
struct BpeSymbol {
  int32_t id;
  Extent extent;
  bool is_unknown = false;
  bool has_prefix = false;  // It begins with a space that the text lacks.
};

// What a serialized vocabulary says of BPE, checked.
class BpeRules {
 public:
  static constexpr size_t kMaxMerges = (size_t{1} << 20) - 1;

  struct Merge {
    int32_t left;
    int32_t right;
    int32_t merged;  // It is spelled as the other two together.
  };

  // Refuses a vocabulary that is damaged, or that cannot spell every text.
  // `vocab` must outlive the rules.
  explicit BpeRules(const Vocab& vocab);

  // By rank: the earlier a merge, the sooner it is made. Of two for the same
  // pair, the later counts.
  size_t merge_count() const { return merges_.size() / sizeof(Merge); }
  Merge merge(size_t rank) const;

  const Metaspace& metaspace() const { return metaspace_; }

  // The token of one byte, or of one character. It may be kNoId.
  int32_t IdOfByte(uint8_t byte) const { return byte_ids_[byte]; }
  int32_t IdOfCharacter(char32_t code) const;

  // Appends the symbols that a normalized character starts as.
  void AppendSymbols(Char c, std::vector<BpeSymbol>& word) const;

  // How many spaces `trim_offsets` takes from the ends of a token.
  struct Spaces {
    uint32_t leading;
    uint32_t trailing;
  };
  Spaces SpacesOf(int32_t id) const;

  // The extent of a finished piece, which is trimmed if the options say so.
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
