#include "cc/core/tokenizer/excerpts.h"

#include <algorithm>
#include <string>

#include "cc/core/base/utf8.h"
#include "cc/core/words/added_tokens.h"

namespace bertprep {

std::optional<Excerpts::Excerpt> Excerpts::Next(size_t size, size_t reach) {
  const size_t begin = pos_;
  // Doubling keeps the search linear where nothing ends a word.
  for (;; size *= 2) {
    // A token may begin among the spaces that the last one took in.
    const size_t horizon = std::max(begin, std::min(reach, begin + size));
    if (const auto token =
            compiled_.added.typed.Next(text_, cursor_, horizon)) {
      pos_ = token->end;
      return Excerpt{
          Extent::Of(begin, std::max(begin, token->begin)),
          {token->id, ExtentOf(*token, text_, compiled_.vocab.options())}};
    }
    if (horizon == begin) return std::nullopt;
    pos_ = horizon == text_.size() ? horizon : LastEnd(horizon);
    if (pos_ > begin) return Excerpt{Extent::Of(begin, pos_)};
    if (horizon == reach) return std::nullopt;
  }
}

// The last place before `horizon` where an excerpt may end, or else `pos_`.
size_t Excerpts::LastEnd(size_t horizon) const {
  size_t end = horizon - 1;
  while (end > pos_ &&
         !(compiled_.chars.EndsWord(utf8::Decode(text_, end).code) &&
           NoTokenCrosses(end))) {
    --end;
  }
  return end;
}

// Whether a MarkedText would end its stretch at `pos`, whatever came before.
bool Excerpts::NoTokenCrosses(size_t pos) const {
  if (compiled_.added.normalized.empty()) return true;
  const VocabOptions& options = compiled_.vocab.options();
  const utf8::Decoded last = utf8::DecodeBefore(text_, pos);
  if (last.size > pos - pos_ ||
      (last.code > '~' &&
       tile::KindOf(compiled_.chars[last.code]) == tile::kComplex)) {
    return false;
  }
  const std::string after =
      Normalized(text_.substr(pos, utf8::Decode(text_, pos).size), options);
  if (!after.starts_with(' ')) return false;
  const std::string before =
      Normalized(text_.substr(pos - last.size, last.size), options);
  return !before.empty() && compiled_.added.EndsStretch(before.back());
}

}  // namespace bertprep
