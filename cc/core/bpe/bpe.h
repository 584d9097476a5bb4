#ifndef BERTPREP_CC_CORE_BPE_BPE_H_
#define BERTPREP_CC_CORE_BPE_BPE_H_

#include <cstddef>
#include <optional>
#include <string_view>

#include "cc/core/bpe/bpe_rules.h"
#include "cc/core/bpe/byte_tables.h"
#include "cc/core/bpe/character_symbols.h"
#include "cc/core/bpe/merge_table.h"
#include "cc/core/bpe/word_merger.h"
#include "cc/core/passes/raw_run_model.h"

namespace bertprep {

// Byte-pair encoding, either on bytes with GPT-2's regular expression, or on
// characters with "▁" for spaces. Uncached runs (roughly words) become initial
// symbols in byte_symbols.h or character_symbols.h, and rounds.h merges them
// all together. word_merger.h is the slow path.
class Bpe final : public RawRunModel {
 public:
  // The slow path merges a long word in chunks of this many symbols.
  static constexpr size_t kChunkSize = 2048;

  // `backend` is used only during construction, to fill the word table.
  Bpe(const Vocab& vocab, const AddedTokens& added, const Backend& backend);

  const MergeTable& merges() const { return merges_; }
  // Returns null unless this is byte-level BPE with a fast path.
  const ByteTables* byte_tables() const { return bytes_ ? &*bytes_ : nullptr; }

  void Append(MarkedChars& chars, Pieces& out, size_t full_size) const override;
  Fit FitFor(const Pieces& out) const override;
  bool IsStartHard(std::string_view text, size_t pos,
                   bool with_origins) const override;
  size_t MemoryBytes() const override;

 protected:
  void SplitQuickly(FreshRuns& runs) const override;
  bool SettlesOnlyUnchangedRuns() const override {
    return bytes_ || steps().empty();
  }
  bool MayCutPlainText(std::string_view text, size_t begin,
                       size_t pos) const override;

 private:
  bool CutsAreSafe() const;
  void FillWords(const Backend& backend);
  void TakeCharacters(MarkedChars& chars, WordMerger& merger) const;

  const BpeRules bpe_;
  const MergeTable merges_;
  // At most one of these two is set. Neither is set if normalization might act
  // across a position at which the scan cuts the text, and all text then takes
  // the slow path.
  std::optional<ByteTables> bytes_;
  std::optional<CharacterSymbols> characters_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_BPE_BPE_H_
