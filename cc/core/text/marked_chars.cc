#include "cc/core/text/marked_chars.h"

#include <algorithm>

#include "cc/core/base/utf8.h"
#include "cc/core/text/unicode.h"

namespace bertprep {
namespace {

// A token that must be a single word looks at a character on each side.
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
  given_ = 0;
  cursor_ = {};
}

std::span<const Char> MarkedChars::Next() {
  const TokenFinder& finder = added_.normalized;
  if (finder.empty()) return normalizer_.Next();
  chars_.clear();
  while (chars_.empty() && !has_read_all_) {
    DropWhatWasGiven();
    Read();
    const std::string_view bytes = held_.bytes;
    const size_t horizon = Horizon();
    while (const auto token = finder.Next(bytes, cursor_, horizon)) {
      const auto [id, begin, end] = *token;
      GiveCharsUpTo(begin);
      const Extent extent = {held_.extents[begin].begin,
                             held_.extents[end - 1].end};
      chars_.push_back({MarkedText::kFirstToken + id,
                        Trimmed(extent, bytes.substr(begin, end - begin), text_,
                                options_, starts_text())});
      // A token among the spaces that the last one took in gives the rest back.
      given_ = end;
    }
    const bool holds_spaces = finder.strips() && !has_read_all_;
    GiveCharsUpTo(holds_spaces
                      ? unicode::BeforeWhiteSpace(bytes, horizon, given_)
                      : horizon);
  }
  return chars_;
}

void MarkedChars::Read() {
  // Reading as much as is held keeps the work on long white space linear.
  const std::span<const Char> chars = normalizer_.Next(
      std::max(StepNormalizer::kPartBytes, held_.bytes.size()));
  has_read_all_ = chars.empty();
  for (const auto& [code, extent] : chars) {
    utf8::Append(code, held_.bytes);
    while (held_.extents.size() < held_.bytes.size())
      held_.extents.push_back(extent);
  }
}

// A token that begins before this place is held whole, with its surroundings.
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

void MarkedChars::GiveCharsUpTo(size_t end) {
  while (given_ < end) {
    const auto [code, size] = utf8::Decode(held_.bytes, given_);
    chars_.push_back({code, held_.extents[given_]});
    given_ += size;
  }
}

void MarkedChars::DropWhatWasGiven() {
  size_t count = std::min(given_, cursor_.searched);
  count -= std::min(count, kNeighbourBytes);
  held_.bytes.erase(0, count);
  held_.extents.erase(held_.extents.begin(), held_.extents.begin() + count);
  given_ -= count;
  cursor_.searched -= count;
  cursor_.taken -= std::min(cursor_.taken, count);
}

}  // namespace bertprep
