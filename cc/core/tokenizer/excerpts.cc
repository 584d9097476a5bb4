#include "cc/core/tokenizer/excerpts.h"

#include <algorithm>
#include <utility>

#include "cc/core/text/added_tokens.h"

namespace bertprep {

std::optional<Excerpts::Excerpt> Excerpts::Next(size_t size, size_t reach) {
  const size_t begin = pos_;
  // Look within the next `size` bytes for an added token, or for a cut that
  // leaves the tokens unchanged. If there is neither, retry with `size`
  // doubled, so that the total time is linear in the excerpt's length.
  for (;; size *= 2) {
    // Search even if the range is empty: a token may begin inside the white
    // space that the previous token stripped.
    const size_t horizon = std::max(begin, std::min(reach, begin + size));
    if (const auto token = model_.added().typed.Next(text_, cursor_, horizon)) {
      pos_ = token->end;
      return Excerpt{
          Extent::Of(begin, std::max(begin, token->begin)),
          {std::exchange(starts_segment_, true), true},
          {token->id, ExtentOf(*token, text_, model_.vocab().options())}};
    }
    if (horizon == begin) return std::nullopt;
    pos_ = horizon == text_.size() ? horizon : LastEnd(horizon);
    if (pos_ > begin) {
      return Excerpt{
          Extent::Of(begin, pos_),
          {std::exchange(starts_segment_, false), pos_ == text_.size()}};
    }
    if (horizon == reach) return std::nullopt;
  }
}

// Returns the last offset before `horizon` at which a cut leaves the tokens
// unchanged, or `pos_` if there is none.
size_t Excerpts::LastEnd(size_t horizon) const {
  size_t end = horizon - 1;
  while (end > pos_ && !model_.MayCut(text_, pos_, end)) --end;
  return end;
}

}  // namespace bertprep
