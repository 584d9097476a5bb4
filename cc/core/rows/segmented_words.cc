#include "cc/core/rows/segmented_words.h"

#include "cc/core/base/utf8.h"
#include "cc/core/text/word_role.h"

namespace bertprep {

void AppendSegmented(const Vocab& vocab, std::string_view text,
                     std::span<const int32_t> ids,
                     std::span<const Origin> origins, Buffer<int32_t>& out) {
  size_t word_end = kUnlimited;
  for (size_t i = 0; i < ids.size(); ++i) {
    auto [begin, end] = origins[i].extent;
    // Skip leading white space, which some models include in the extent of a
    // word's first piece.
    while (begin < end && unicode::IsWhiteSpace(utf8::Decode(text, begin).code))
      begin += utf8::Decode(text, begin).size;
    const bool is_of_word =
        begin < end && ids[i] != kNoId && !vocab.IsSpecial(ids[i]) &&
        PropertiesOf(utf8::Decode(text, begin).code, vocab.options()).kind !=
            unicode::Kind::kPunctuation;
    out.Append(is_of_word && begin == word_end ? ids[i] | kJoinsWord : ids[i]);
    word_end = is_of_word ? end : kUnlimited;
  }
}

}  // namespace bertprep
