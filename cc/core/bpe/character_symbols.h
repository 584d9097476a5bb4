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

// For BPE on characters: makes a symbol of each character of the fresh runs, or
// one of each of its bytes. The Metaspace must split at every mark.
class CharacterSymbols {
 public:
  // `rules` must outlive this.
  CharacterSymbols(const Vocab& vocab, const BpeRules& rules,
                   const Steps& steps);

  void Fill(const FreshRuns& runs, const MergeTable& table,
            Symbols& symbols) const;

  size_t MemoryBytes() const { return std::span(entries_).size_bytes(); }

 private:
  static constexpr int32_t kHard = -2;
  static constexpr int32_t kAsBytes = -1;

  // What the steps and the vocabulary make of a character.
  struct Entry {
    int32_t id = kHard;
    uint8_t leads = 0;  // These two are those of Steps::Plain.
    uint8_t follows = 0;
  };

  bool AppendRun(std::string_view run, int32_t place, Symbols& symbols) const;

  const BpeRules& rules_;
  const int32_t mark_id_;
  std::vector<Entry> entries_;  // By character.
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_BPE_CHARACTER_SYMBOLS_H_
