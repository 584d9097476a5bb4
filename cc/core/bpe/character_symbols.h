#ifndef BERTPREP_CC_CORE_BPE_CHARACTER_SYMBOLS_H_
#define BERTPREP_CC_CORE_BPE_CHARACTER_SYMBOLS_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "cc/core/bpe/bpe_rules.h"
#include "cc/core/bpe/merge_table.h"
#include "cc/core/bpe/symbols.h"
#include "cc/core/passes/fresh_runs.h"
#include "cc/core/text/steps.h"

namespace bertprep {

// The first pass of BPE on characters: makes an initial symbol of each
// character of the uncached words, or of each of its bytes if it falls back to
// bytes. The Metaspace must start a word at every "▁".
class CharacterSymbols {
 public:
  // `rules` must outlive this object.
  CharacterSymbols(const Vocab& vocab, const BpeRules& rules,
                   const Steps& steps);

  void Fill(const FreshRuns& runs, const MergeTable& table,
            Symbols& symbols) const;

  size_t MemoryBytes() const { return std::span(char_tokens_).size_bytes(); }

 private:
  // Special values of an id: the character needs the slow path (kHard), or
  // becomes the tokens of its bytes (kAsBytes).
  static constexpr int32_t kHard = -2;
  static constexpr int32_t kAsBytes = -1;

  // The token id of a character after normalization.
  struct CharToken {
    int32_t id = kHard;
    // `leads` and `follows` are bit masks of how the character might interact
    // with the next and the previous one in normalization. See Steps::Plain.
    uint8_t leads = 0;
    uint8_t follows = 0;
  };

  bool AppendRun(std::string_view run, int32_t offset, Symbols& symbols) const;

  const BpeRules& rules_;
  const int32_t mark_id_;
  // Indexed by code point, for the Basic Multilingual Plane.
  std::vector<CharToken> char_tokens_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_BPE_CHARACTER_SYMBOLS_H_
