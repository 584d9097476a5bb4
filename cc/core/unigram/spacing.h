#ifndef BERTPREP_CC_CORE_UNIGRAM_SPACING_H_
#define BERTPREP_CC_CORE_UNIGRAM_SPACING_H_

#include <cstddef>
#include <optional>
#include <string_view>

#include "cc/core/text/metaspace.h"
#include "cc/core/text/steps.h"

namespace bertprep {

// Decides where a space in raw text is certain to be a word boundary, so that
// each side can be normalized and split without the other. The answers are
// conservative: in doubt, there is no boundary.
class Spacing {
 public:
  // `steps` must outlive this object.
  Spacing(const Steps& steps, const Metaspace& metaspace);

  // Whether a space survives normalization in any context, and begins a word.
  // If not, text is never cut at spaces.
  bool divides() const { return divides_; }

  // Returns the normalized form of `code`, if that contains no word boundary
  // and can be known without context.
  std::optional<Steps::Expansion> InsideWord(char32_t code) const;

  // Returns the normalized form of `code`, if that is exactly one space.
  std::optional<Steps::Expansion> BetweenWords(char32_t code) const;

  // Whether `text` can be tokenized in two parts that meet at `pos`, with the
  // same result as when whole.
  bool MayCut(std::string_view text, size_t pos) const;

  // Whether the pieces of the word `run` might depend on the text next to it.
  bool NeedsContext(std::string_view run) const;

 private:
  bool IsolatesSpace(char32_t code) const;

  const Steps& steps_;
  const Metaspace metaspace_;
  const bool divides_;
};

// Whether lower-casing ASCII before normalization leaves the result unchanged,
// so that the scan is allowed to lower-case it.
bool LowersAsciiFirst(const Steps& steps);

// Whether a word might be split differently at the start of a text than
// elsewhere.
bool HasHardStarts(const Steps& steps, const Metaspace& metaspace);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_UNIGRAM_SPACING_H_
