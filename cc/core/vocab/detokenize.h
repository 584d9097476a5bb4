#ifndef BERTPREP_CC_CORE_VOCAB_DETOKENIZE_H_
#define BERTPREP_CC_CORE_VOCAB_DETOKENIZE_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "cc/core/base/error.h"
#include "cc/core/vocab/vocab.h"

namespace bertprep {

// Appends the tokens of `ids` to `text`: suffixes joined to their words, and
// spaces between words. An id past the vocabulary gives `unknown`, if there is
// one; any other that names no token is refused.
template <typename T>
void Detokenize(const Vocab& vocab, std::span<const T> ids,
                std::optional<std::string_view> unknown, std::string& text) {
  for (size_t i = 0; i < ids.size(); ++i) {
    const auto id = static_cast<int32_t>(ids[i]);
    if (ids[i] >= vocab.size() && unknown) {
      text.append(i > 0 ? " " : "").append(*unknown);
    } else if (ids[i] < 0 || ids[i] >= vocab.size()) {
      Refuse("the id ", ids[i], " is not in this vocabulary of ", vocab.size(),
             " tokens.");
    } else if (i > 0 && vocab.ContinuesWord(id)) {
      text += vocab.token(id).substr(vocab.options().suffix_indicator.size());
    } else {
      if (i > 0) text += ' ';
      text += vocab.token(id);
    }
  }
}

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_VOCAB_DETOKENIZE_H_
