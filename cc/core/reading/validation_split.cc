#include "cc/core/reading/validation_split.h"

#include <algorithm>

#include "cc/core/base/random.h"
#include "cc/core/base/utf8.h"
#include "cc/core/words/unicode.h"

namespace bertprep {
namespace {

// Where the first visible character from `pos` on begins.
size_t SkipInvisible(std::string_view text, size_t pos) {
  while (pos < text.size()) {
    const utf8::Decoded decoded = utf8::Decode(text, pos);
    const unicode::Kind kind = unicode::PropertiesOf(decoded.code).kind;
    if (kind != unicode::Kind::kSpace && kind != unicode::Kind::kDeleted) break;
    pos += decoded.size;
  }
  return pos;
}

}  // namespace

bool ValidationSplit::Keeps(std::string_view document) const {
  // Enough to get past an opening that many documents share.
  constexpr size_t kHashedBytes = 1024;
  Key key;
  size_t pos = SkipInvisible(document, 0);
  for (size_t hashed = 0; pos < document.size() && hashed < kHashedBytes;) {
    const auto [code, size] = utf8::Decode(document, pos);
    key = key.With(code);
    hashed += size;
    pos = SkipInvisible(document, pos + size);
  }
  return (Random(key.value()).Fraction() < validation_rate) == keeps_validation;
}

size_t FirstDocumentSize(std::string_view text, bool is_one_line) {
  const auto end_of_line = [&](size_t pos) {
    return std::min(text.find('\n', pos), text.size());
  };
  size_t end = end_of_line(SkipInvisible(text, 0));
  while (!is_one_line && end < text.size()) {
    const size_t next_end = end_of_line(end + 1);
    if (SkipInvisible(text.substr(0, next_end), end) == next_end) break;
    end = next_end;
  }
  return end;
}

}  // namespace bertprep
