#include "cc/core/text/step_normalizer.h"

#include <algorithm>

#include "cc/core/base/utf8.h"

namespace bertprep {

void StepNormalizer::Start(std::string_view text, Extent range, Edges edges) {
  text_ = text.substr(0, range.end);
  unread_ = range;
  for (StepStage& stage : stages_) stage.Start(edges);
}

std::span<const Char> StepNormalizer::Next(size_t bytes) {
  chars_.clear();
  while (chars_.empty() && unread_.begin < unread_.end) {
    Read(bytes);
    for (StepStage& stage : stages_) {
      next_chars_.clear();
      stage.Take(chars_, next_chars_);
      if (unread_.begin == unread_.end) stage.Finish(next_chars_);
      chars_.swap(next_chars_);
    }
  }
  return chars_;
}

void StepNormalizer::Read(size_t bytes) {
  size_t pos = unread_.begin;
  const size_t end = pos + std::clamp<size_t>(bytes, 1, unread_.end - pos);
  while (pos < end) {
    const auto [code, size] = utf8::Decode(text_, pos);
    chars_.push_back({code, Extent::Of(pos, pos + size)});
    pos += size;
  }
  unread_.begin = pos;
}

std::string Normalized(std::string_view text, const Steps& steps) {
  StepNormalizer normalizer(steps);
  std::string normalized;
  for (const Char& c : normalizer.All(text, Extent::Of(0, text.size()))) {
    utf8::Append(c.code, normalized);
  }
  return normalized;
}

}  // namespace bertprep
