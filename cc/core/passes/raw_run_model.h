#ifndef BERTPREP_CC_CORE_PASSES_RAW_RUN_MODEL_H_
#define BERTPREP_CC_CORE_PASSES_RAW_RUN_MODEL_H_

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "cc/core/passes/fresh_runs.h"
#include "cc/core/passes/model.h"
#include "cc/core/text/marked_chars.h"
#include "cc/core/text/steps.h"

namespace bertprep {

// What BPE and Unigram share. The scan runs neither the normalizer nor the
// pre-tokenizer: it cuts only where they surely would, so that a run can be
// tokenized alone from its raw bytes. A fresh run takes one of three ways:
//
// - The model splits it quickly, together with the others.
// - It goes through the normalizer and `Append` alone, and is remembered too.
// - It is hard, as when an added token may leave it. The text around it then
//   takes the slow path, from one place to cut to the next.
class RawRunModel : public Model {
 public:
  const Steps& steps() const { return steps_; }

  // The slow way, for a range of any length. It may stop once `out` has
  // `full_size` pieces.
  virtual void Append(MarkedChars& chars, Pieces& out,
                      size_t full_size) const = 0;

  Fit FitFor(const Pieces& out) const override;
  bool MayCut(std::string_view text, size_t begin, size_t pos) const final;
  void SplitFresh(const Backend& backend, Window& window) const final;
  std::unique_ptr<SlowPath> NewSlowPath(Window& window) const final;

 protected:
  RawRunModel(const Vocab& vocab, const AddedTokens& added, RunRules rules);

  // Settles the runs that it can, as if there were no added tokens.
  virtual void SplitQuickly(FreshRuns& runs) const = 0;

  // Whether the steps change neither ASCII, as the scan leaves it, nor any run
  // that `SplitQuickly` settles.
  virtual bool SettlesOnlyUnchangedRuns() const { return steps_.empty(); }

  // Whether a run that was not settled depends on its neighbours, or they on
  // it.
  virtual bool NeedsContext(std::string_view /*run*/) const { return false; }

  // As `MayCut`, if there were no added tokens. A character begins at `pos`.
  virtual bool MayCutPlainText(std::string_view text, size_t begin,
                               size_t pos) const = 0;

  // What the steps make of the characters on the two sides of `pos`, if each
  // gives one whatever its neighbours, which count from `begin` on.
  struct Sides {
    char32_t before;
    char32_t after;
  };
  std::optional<Sides> SidesOf(std::string_view text, size_t begin,
                               size_t pos) const;

  // Fills the table of words with those `candidates` that are one piece. The
  // commonest should come first. Call it at the end of the constructor.
  void FillWordTable(std::span<const std::string_view> candidates,
                     const Backend& backend);

 private:
  class Stretches;

  void NoteToken(const TokenFinder::Pattern& pattern);
  void SplitWithoutTokens(FreshRuns& runs) const;
  TokenFinder::Reach ReachIn(std::string_view run, bool is_unchanged,
                             StepNormalizer& normalizer) const;
  bool BeginsNoTokenHere(const FreshRuns& runs, int32_t i) const;
  Edges EdgesOf(std::string_view run) const;
  void SplitAlone(int32_t i, FreshRuns& runs, MarkedChars& chars,
                  Pieces& pieces) const;

  const Steps steps_;
  // By pairs of normalized bytes: a token may begin with them, where NUL ends a
  // run, and a token may be affected by a cut between them.
  std::array<uint8_t, 1 << 16> begins_token_ = {};
  std::bitset<1 << 16> joined_by_token_;
  bool has_token_in_gaps_ =
      false;  // It may begin in spaces that the scan drops.
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_PASSES_RAW_RUN_MODEL_H_
