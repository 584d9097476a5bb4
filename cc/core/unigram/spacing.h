#ifndef BERTPREP_CC_CORE_UNIGRAM_SPACING_H_
#define BERTPREP_CC_CORE_UNIGRAM_SPACING_H_

#include <cstddef>
#include <optional>
#include <string_view>

#include "cc/core/text/metaspace.h"
#include "cc/core/text/steps.h"

namespace bertprep {

// Tells where the spaces of raw text surely divide it, so that each side can be
// normalized and split without the other. Where in doubt, it says no.
class Spacing {
 public:
  // `steps` must outlive it.
  Spacing(const Steps& steps, const Metaspace& metaspace);

  // Whether a space survives the steps, whatever stands around it, and begins a
  // word. Otherwise no text is ever divided.
  bool divides() const { return divides_; }

  // What a character becomes, if that is a part of a word and of no more.
  std::optional<Steps::Expansion> InsideWord(char32_t code) const;

  // What a character becomes, if that is one space between two words.
  std::optional<Steps::Expansion> BetweenWords(char32_t code) const;

  bool MayCut(std::string_view text, size_t pos) const;

  // Whether the pieces of a run may depend on the text beside it.
  bool NeedsContext(std::string_view run) const;

 private:
  bool IsSolid(char32_t code) const;

  const Steps& steps_;
  const Metaspace metaspace_;
  const bool divides_;
};

// Whether ASCII's capitals may be lowered before the steps.
bool LowersAsciiFirst(const Steps& steps);

// Whether a run may have other pieces at the start of a text than elsewhere.
bool HasHardStarts(const Steps& steps, const Metaspace& metaspace);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_UNIGRAM_SPACING_H_
