#ifndef BERTPREP_CC_CORE_VOCAB_DETOKENIZE_H_
#define BERTPREP_CC_CORE_VOCAB_DETOKENIZE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "cc/core/base/zeroed_array.h"
#include "cc/core/vocab/vocab.h"

namespace bertprep {

struct DetokenizeOptions {
  bool skip_special_tokens = false;
  // The text for an id beyond the vocabulary. If unset, such an id is refused.
  std::optional<std::string_view> unknown = {};
};

// Decodes `ids` into `text`, which is valid UTF-8 if `options.unknown` is.
// WordPiece joins suffixes to their words, and puts spaces between words. BPE
// and Unigram decode as Hugging Face's tokenizers do, so bytes that form no
// character give U+FFFD. T is int32_t or int64_t.
template <typename T>
void Detokenize(const Vocab& vocab, std::span<const T> ids,
                const DetokenizeOptions& options, std::string& text);

// Decodes ids to the same text as the function Detokenize, but several times
// faster, by copying each token's text from a table. Making the table takes a
// pass over the vocabulary.
class DecodingTable {
 public:
  // `vocab` must outlive the table.
  explicit DecodingTable(const Vocab& vocab);

  // Every id must be in the vocabulary.
  void Detokenize(std::span<const int32_t> ids, bool skip_special_tokens,
                  std::string& text) const;

 private:
  // The text that a token decodes to when it is not the first of its row. Most
  // texts fit in `bytes`, so that a token costs one cache miss and one copy of
  // fixed size.
  struct alignas(16) TokenText {
    std::array<char, 14> bytes;
    uint8_t size;
    bool is_special : 1;
    bool is_fragment : 1;  // Whether the text is not valid UTF-8 by itself.
    // Whether the text does not fit in `bytes`, in which case `size` is 0.
    bool is_long : 1;
    // Whether this is a "<0xNN>" token, whose text depends on its neighbours.
    bool is_fallback_byte : 1;
  };

  const Vocab& vocab_;
  ZeroedArray<TokenText> tokens_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_VOCAB_DETOKENIZE_H_
