#include "cc/core/text/marked_text.h"

#include <algorithm>

#include "cc/core/base/utf8.h"

namespace bertprep {

void MarkedText::Start(std::string_view text, Extent range, bool one_stretch) {
  text_ = text;
  unread_ = range;
  one_stretch_ = one_stretch;
  pos_ = stretch_.bytes.size();
  token_.reset();
}

std::span<const Char> MarkedText::Next() {
  if (added_.normalized.empty()) {
    std::span<const Char> chars;
    while (chars.empty() && unread_.begin < unread_.end) {
      chars = normalizer_.TakeCluster(text_, unread_);
    }
    return chars;
  }
  if (pos_ == stretch_.bytes.size() && !token_) ReadStretch();
  const std::string_view bytes = stretch_.bytes;
  if (token_ && token_->begin <= pos_) {
    const auto [id, begin, end] = *token_;
    const Extent extent = {stretch_.extents[begin].begin,
                           stretch_.extents[end - 1].end};
    char_ = {kFirstToken + id, Trimmed(extent, bytes.substr(begin, end - begin),
                                       text_, options_)};
    pos_ = std::max(pos_, end);
    token_ = added_.normalized.Next(bytes, cursor_);
  } else if (pos_ < bytes.size()) {
    const auto [code, size] = utf8::Decode(bytes, pos_);
    char_ = {code, stretch_.extents[pos_]};
    pos_ += size;
  } else {
    return {};
  }
  return {&char_, 1};
}

void MarkedText::ReadStretch() {
  std::string& bytes = stretch_.bytes;
  bytes.clear();
  stretch_.extents.clear();
  while (unread_.begin < unread_.end) {
    const size_t size = bytes.size();
    const uint32_t start = unread_.begin;
    const bool may_end = size > 0 && added_.EndsStretch(bytes.back());
    if (may_end && text_[start] == ' ') break;
    for (const Char& c : normalizer_.TakeCluster(text_, unread_)) {
      stretch_.Append(c.code, c.extent, options_);
    }
    if (may_end && size < bytes.size() && bytes[size] == ' ') {
      bytes.resize(size);
      unread_.begin = start;
      break;
    }
  }
  if (one_stretch_) unread_.end = unread_.begin;
  pos_ = 0;
  cursor_ = {};
  token_ = added_.normalized.Next(bytes, cursor_);
}

}  // namespace bertprep
