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

// The base class of BPE and Unigram. For these models the scan applies neither
// the normalizer nor the pre-tokenizer: it cuts only where those are certain to
// cut, so that a run (roughly a word) can be tokenized alone from its raw
// bytes. An uncached run is then handled in one of three ways:
//
// - `SplitQuickly` splits it together with the others, and it is cached.
// - It goes through the normalizer and `Append` alone, and is cached too.
// - It depends on its context, as when an added token may extend past it. The
//   slow path then takes the text between the nearest cuts around it that leave
//   the tokens unchanged.
class RawRunModel : public Model {
 public:
  const Steps& steps() const { return steps_; }

  // The slow, exact algorithm: appends the pieces of `chars`, which may have
  // any length. It is allowed to stop once `out` has `full_size` pieces.
  virtual void Append(MarkedChars& chars, Pieces& out,
                      size_t full_size) const = 0;

  Fit FitFor(const Pieces& out) const override;
  bool MayCut(std::string_view text, size_t begin, size_t pos) const final;
  void SplitFresh(const Backend& backend, Window& window) const final;
  std::unique_ptr<SlowPath> NewSlowPath(Window& window) const final;

 protected:
  RawRunModel(const Vocab& vocab, const AddedTokens& added, RunRules rules);

  // Splits into pieces those uncached words (`runs`) that the model's fast
  // tables cover, ignoring added tokens. The other runs get no pieces.
  virtual void SplitQuickly(FreshRuns& runs) const = 0;

  // Whether normalization leaves unchanged both ASCII (after the scan's
  // lower-casing) and every word that `SplitQuickly` splits. Added tokens can
  // then be sought in a word's raw bytes.
  virtual bool SettlesOnlyUnchangedRuns() const { return steps_.empty(); }

  // Whether a word that `SplitQuickly` left unsplit might affect the
  // tokenization of the words beside it, or be affected by them.
  virtual bool NeedsContext(std::string_view /*run*/) const { return false; }

  // Whether cutting `text` at `pos` leaves its pieces unchanged, as `MayCut`
  // asks, but ignoring added tokens. `pos` must be the start of a character.
  virtual bool MayCutPlainText(std::string_view text, size_t begin,
                               size_t pos) const = 0;

  // The normalized characters just before and after a position.
  struct Sides {
    char32_t before;
    char32_t after;
  };
  // Normalizes the characters on the two sides of `pos`. Returns nullopt unless
  // each gives exactly one character that its neighbours cannot change. Text
  // before `begin` is ignored.
  std::optional<Sides> SidesOf(std::string_view text, size_t begin,
                               size_t pos) const;

  // Fills the word table with those `candidates` that tokenize to one piece.
  // The commonest should come first. Call this at the end of the constructor.
  void FillWordTable(std::span<const std::string_view> candidates,
                     const Backend& backend);

 private:
  class RangePath;

  void NoteToken(const TokenFinder::Pattern& pattern);
  void SplitWithoutTokens(FreshRuns& runs) const;
  TokenFinder::Reach ReachIn(std::string_view run, bool is_unchanged,
                             StepNormalizer& normalizer) const;
  bool BeginsNoTokenHere(const FreshRuns& runs, int32_t i) const;
  Edges EdgesOf(std::string_view run) const;
  void SplitAlone(int32_t i, FreshRuns& runs, MarkedChars& chars,
                  Pieces& pieces) const;

  const Steps steps_;
  // Indexed by a pair of normalized bytes: whether an added token might begin
  // with the pair. A NUL as the second byte stands for the end of a word.
  std::array<uint8_t, 1 << 16> begins_token_ = {};
  // Indexed by a pair of normalized bytes: whether cutting the text between
  // them may change how an added token matches.
  std::bitset<1 << 16> joined_by_token_;
  // Whether an added token may begin in the white space that the scan drops. If
  // so, all text takes the slow path.
  bool has_token_in_gaps_ = false;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_PASSES_RAW_RUN_MODEL_H_
