#include "cc/core/reading/validation_split.h"

#include <algorithm>
#include <array>

#include "cc/core/base/bytes.h"
#include "cc/core/base/random.h"
#include "cc/core/base/utf8.h"
#include "cc/core/text/unicode.h"

namespace bertprep {
namespace {

// A document's split depends on a hash of this many leading bytes, which is
// enough to get past boilerplate that many documents begin with.
constexpr size_t kHashedBytes = 1024;

// Returns the first offset from `pos` on that is not white space or a control
// character.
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

uint32_t DocumentHash(std::string_view document) {
  std::array<char, kHashedBytes + 16> visible;
  size_t size = 0;
  for (size_t pos = 0; pos < document.size() && size < kHashedBytes;) {
    if (const auto byte = static_cast<uint8_t>(document[pos]); byte < 0x80) {
      visible[size] = document[pos++];
      size += static_cast<size_t>(byte > ' ' && byte != 0x7F);
    } else if (const size_t next = SkipInvisible(document, pos); next > pos) {
      pos = next;
    } else {
      const size_t bytes = utf8::Decode(document, pos).size;
      size += document.copy(&visible[size], bytes, pos);
      pos += bytes;
    }
  }
  std::fill_n(&visible[size], 8, 0);
  Key key;
  for (size_t i = 0; i < size; i += 8) key = key.With(Load64(&visible[i]));
  return key.value() >> 32;
}

uint32_t DocumentHash(std::span<const int32_t> ids) {
  Key key;
  for (const int32_t id : ids.first(std::min(ids.size(), kHashedBytes / 4))) {
    key = key.With(id);
  }
  return key.value() >> 32;
}

bool HasVisibleText(std::string_view text) {
  return SkipInvisible(text, 0) < text.size();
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
