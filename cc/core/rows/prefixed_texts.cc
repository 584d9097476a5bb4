#include "cc/core/rows/prefixed_texts.h"

#include <algorithm>
#include <utility>

#include "cc/core/base/error.h"
#include "cc/core/base/limits.h"

namespace bertprep {

void CheckPrefix(std::string_view prefix) {
  constexpr size_t kMaxPrefixBytes = size_t{1} << 14;
  if (prefix.size() > kMaxPrefixBytes) {
    Refuse("prefix has ", prefix.size(), " bytes; the limit is ",
           kMaxPrefixBytes, ". Pass a longer text as the first of a pair.");
  }
}

std::string_view OwnPart(std::string_view prefix) {
  return prefix.substr(0, prefix.find_last_not_of(' ') + 1);
}

PrefixedTexts::PrefixedTexts(TextBatch given, std::string_view prefix)
    : given_(given) {
  if (prefix.empty()) return;
  CheckPrefix(prefix);
  changed_.assign(given.begin(), given.end());
  if (given.front().word_splits.empty()) {
    JoinToTexts(prefix);
  } else {
    PutBeforeWords(OwnPart(prefix));
  }
}

void PrefixedTexts::JoinToTexts(std::string_view prefix) {
  std::vector<std::string_view>& texts = changed_.front().texts;
  size_t size = 0;
  for (const std::string_view text : texts) {
    CheckTextSize(text.size());
    size += prefix.size() + text.size();
  }
  char* end = bytes_.Room(size);
  for (std::string_view& text : texts) {
    char* const begin = end;
    end = std::copy_n(prefix.data(), prefix.size(), end);
    end = std::copy_n(text.data(), text.size(), end);
    text = {begin, end};
  }
}

void PrefixedTexts::PutBeforeWords(std::string_view prefix) {
  std::vector<std::string_view> words;
  word_splits_ = {0};
  for (size_t example = 0; example < given_.front().size(); ++example) {
    const Words own = given_.front()[example];
    words.push_back(prefix);
    words.insert(words.end(), own.begin(), own.end());
    word_splits_.push_back(std::ssize(words));
  }
  changed_.front() = {std::move(words), word_splits_};
}

}  // namespace bertprep
