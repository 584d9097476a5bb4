#include "cc/core/text/marked_chars.h"

#include <algorithm>

#include "cc/core/base/utf8.h"
#include "cc/core/text/unicode.h"

namespace bertprep {
namespace {

// Bytes of context to keep on each side, since a `single_word` token looks at
// one neighbouring character.
constexpr size_t kNeighbourBytes = 4;

}  // namespace

void MarkedChars::Start(std::string_view text, Extent range, Edges edges) {
  normalizer_.Start(text, range, edges);
  text_ = text;
  range_ = range;
  edges_ = edges;
  read_ahead_ = 0;
  has_read_all_ = false;
  held_.bytes.clear();
  held_.extents.clear();
  emitted_ = 0;
  cursor_ = {};
}

std::span<const Char> MarkedChars::Next() {
  const TokenFinder& finder = added_.normalized;
  if (finder.empty()) return normalizer_.Next();
  chars_.clear();
  while (chars_.empty() && !has_read_all_) {
    DropEmitted();
    Read();
    const std::string_view bytes = held_.bytes;
    const size_t horizon = Horizon();
    while (const auto token = finder.Next(bytes, cursor_, horizon)) {
      const auto [id, begin, end] = *token;
      EmitCharsUpTo(begin);
      const Extent extent = {held_.extents[begin].begin,
                             held_.extents[end - 1].end};
      chars_.push_back({MarkedText::kFirstToken + id,
                        Trimmed(extent, bytes.substr(begin, end - begin), text_,
                                options_, starts_text())});
      // A token may begin inside the white space that the previous token
      // stripped. The white space after it is then emitted again, so `emitted_`
      // may move back.
      emitted_ = end;
    }
    const bool holds_spaces = finder.strips() && !has_read_all_;
    EmitCharsUpTo(holds_spaces
                      ? unicode::BeforeWhiteSpace(bytes, horizon, emitted_)
                      : horizon);
  }
  return chars_;
}

void MarkedChars::Read() {
  // Reading at least as much as is buffered doubles the buffer each time, which
  // keeps the work on a long sequence of white space linear.
  const std::span<const Char> chars = normalizer_.Next(
      std::max(StepNormalizer::kPartBytes, held_.bytes.size()));
  has_read_all_ = chars.empty();
  for (const auto& [code, extent] : chars) {
    utf8::Append(code, held_.bytes);
    while (held_.extents.size() < held_.bytes.size())
      held_.extents.push_back(extent);
  }
}

// Returns the offset in `held_` before which the search is conclusive: any
// token that begins earlier is buffered whole, with the context that it needs.
size_t MarkedChars::Horizon() const {
  if (has_read_all_) return held_.bytes.size();
  const TokenFinder& finder = added_.normalized;
  size_t horizon = held_.bytes.size();
  if (finder.strips())
    horizon = unicode::BeforeWhiteSpace(held_.bytes, horizon, 0);
  horizon -= std::min(horizon, finder.longest() + kNeighbourBytes);
  while (utf8::IsContinuation(held_.bytes[horizon]) && horizon > 0) --horizon;
  return horizon;
}

void MarkedChars::EmitCharsUpTo(size_t end) {
  while (emitted_ < end) {
    const auto [code, size] = utf8::Decode(held_.bytes, emitted_);
    chars_.push_back({code, held_.extents[emitted_]});
    emitted_ += size;
  }
}

void MarkedChars::DropEmitted() {
  size_t count = std::min(emitted_, cursor_.searched);
  count -= std::min(count, kNeighbourBytes);
  held_.bytes.erase(0, count);
  held_.extents.erase(held_.extents.begin(), held_.extents.begin() + count);
  emitted_ -= count;
  cursor_.searched -= count;
  cursor_.taken -= std::min(cursor_.taken, count);
}

}  // namespace bertprep
