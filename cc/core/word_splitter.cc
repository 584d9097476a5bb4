#include "cc/core/word_splitter.h"

#include "cc/core/unicode.h"

namespace bertprep {

WordRole RoleOf(char32_t code, const VocabOptions& options) {
  switch (unicode::PropertiesOf(code).kind) {
    case unicode::Kind::kSpace:
      return WordRole::kSpace;
    case unicode::Kind::kPunctuation:
      return WordRole::kAlone;
    case unicode::Kind::kIdeograph:
      return options.split_cjk ? WordRole::kAlone : WordRole::kLetter;
    default:
      return WordRole::kLetter;
  }
}

void WordSplitter::Start(std::string_view text, Extent range) {
  text_ = text;
  unread_ = range;
  pending_ = {};
}

const Word* WordSplitter::Next() {
  const auto next_is = [this](WordRole role) {
    const Char* const next = Peek();
    return next != nullptr && RoleOf(next->code, options_) == role;
  };
  while (next_is(WordRole::kSpace)) pending_ = pending_.subspan(1);
  if (pending_.empty()) return nullptr;

  word_.extent = pending_.front().extent;
  word_.too_long = false;
  word_.chars.clear();
  if (next_is(WordRole::kAlone)) {
    TakeIntoWord();
  } else {
    while (next_is(WordRole::kLetter)) TakeIntoWord();
  }
  return &word_;
}

const Char* WordSplitter::Peek() {
  while (pending_.empty()) {
    if (unread_.begin >= unread_.end) return nullptr;
    pending_ = normalizer_.TakeCluster(text_, unread_);
  }
  return &pending_.front();
}

void WordSplitter::TakeIntoWord() {
  const Char c = pending_.front();
  pending_ = pending_.subspan(1);
  word_.extent.end = c.extent.end;
  word_.too_long |= word_.chars.size() >= options_.max_chars_per_word;
  if (!word_.too_long) word_.chars.push_back(c);
}

}  // namespace bertprep
