#ifndef BERTPREP_CC_CORE_VOCAB_DETOKENIZE_H_
#define BERTPREP_CC_CORE_VOCAB_DETOKENIZE_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "cc/core/vocab/vocab.h"

namespace bertprep {

struct DetokenizeOptions {
  bool skip_special_tokens = false;
  // Spells an id past the vocabulary. Without it, such an id is refused.
  std::optional<std::string_view> unknown = {};
};

// Makes `text` the text of `ids`, which is valid UTF-8 if `unknown` is.
// WordPiece joins suffixes to their words, and puts spaces between words. BPE
// and Unigram decode as Hugging Face's tokenizers do, where bytes that make no
// character give U+FFFD. T is int32_t or int64_t.
template <typename T>
void Detokenize(const Vocab& vocab, std::span<const T> ids,
                const DetokenizeOptions& options, std::string& text);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_VOCAB_DETOKENIZE_H_
