#include "cc/core/text/word_splitter.h"

#include <algorithm>

#include "cc/core/base/utf8.h"

namespace bertprep {
namespace {

// If `text` begins with a token such as "[unused7]", returns its length, and
// otherwise 0.
size_t UnusedTokenSize(std::string_view text, bool any_case) {
  constexpr std::string_view kPrefix = "[unused";
  const auto matches = [any_case](char given, char wanted) {
    return given == wanted ||
           (any_case && wanted != '[' && given + 32 == wanted);
  };
  if (!std::ranges::equal(text.substr(0, kPrefix.size()), kPrefix, matches)) {
    return 0;
  }
  const size_t end = text.find_first_not_of("0123456789", kPrefix.size());
  const bool is_closed = end < text.size() && text[end] == ']';
  return is_closed && end > kPrefix.size() ? end + 1 : 0;
}

}  // namespace

void WordSplitter::Start(std::string_view text, Extent range, bool whole_words,
                         bool one_stretch) {
  text_ = text;
  whole_words_ = whole_words;
  chars_.Start(text, range, one_stretch);
  pending_ = {};
}

const Word* WordSplitter::Next() {
  const auto next_is = [this](WordRole role) {
    const Char* const next = Peek();
    return next != nullptr && next->code < MarkedText::kFirstToken &&
           RoleOf(next->code, options_) == role;
  };
  while (!options_.keep_whitespace && next_is(WordRole::kSpace)) {
    pending_ = pending_.subspan(1);
  }
  if (Peek() == nullptr) return nullptr;

  word_.extent = pending_.front().extent;
  word_.too_long = false;
  word_.chars.clear();
  word_bytes_ = 0;
  word_.added_id = kNoId;
  if (const char32_t code = pending_.front().code;
      code >= MarkedText::kFirstToken) {
    word_.added_id = static_cast<int32_t>(code - MarkedText::kFirstToken);
    pending_ = {};
    return &word_;
  }
  const WordRole role = RoleOf(pending_.front().code, options_);
  if (role == WordRole::kAlone) {
    const size_t end = word_.extent.begin + PreservedSize();
    do {
      TakeIntoWord(role);
    } while (word_.extent.end < end && Peek() != nullptr &&
             Peek()->code < MarkedText::kFirstToken);
  } else {
    while (next_is(role)) TakeIntoWord(role);
  }
  return &word_;
}

size_t WordSplitter::PreservedSize() const {
  if (!options_.preserve_unused_token) return 0;
  return UnusedTokenSize(text_.substr(word_.extent.begin), options_.lower_case);
}

const Char* WordSplitter::Peek() {
  if (pending_.empty()) pending_ = chars_.Next();
  return pending_.empty() ? nullptr : &pending_.front();
}

void WordSplitter::TakeIntoWord(WordRole role) {
  Char c = pending_.front();
  pending_ = pending_.subspan(1);
  if (role == WordRole::kSpace) c.code = ' ';
  word_.extent.end = c.extent.end;
  word_bytes_ += utf8::EncodedSize(c.code);
  word_.too_long |= word_.chars.size() >= options_.max_chars_per_word ||
                    word_bytes_ > options_.max_bytes_per_word;
  if (whole_words_ || !word_.too_long) word_.chars.push_back(c);
}

}  // namespace bertprep
