#include "cc/core/text_check.h"

#include <algorithm>

#include "cc/core/bytes.h"
#include "cc/core/utf8.h"

namespace bertprep {

std::optional<TextFault> FindBadByte(std::string_view text) {
  for (size_t pos = 0; pos < text.size();) {
    if (pos + 8 <= text.size() &&
        (Load64(&text[pos]) & InEveryByte(0x80)) == 0) {
      pos += 8;
      continue;
    }
    const utf8::Decoded decoded = utf8::Decode(text, pos);
    if (!decoded.valid()) return {{pos, "not UTF-8; save the text as UTF-8."}};
    pos += decoded.size;
  }
  return std::nullopt;
}

std::optional<TextFault> FindOtherFormat(std::string_view start) {
  if (std::ranges::count(start.substr(0, 512), '\0') > 1) {
    return {{start.find('\0'),
             "holds NULs, as UTF-16 and binary files do; save the text as "
             "UTF-8."}};
  }
  const std::string_view line = start.substr(0, start.find('\n'));
  if (line.size() == start.size() && std::ranges::count(line, '\r') > 1) {
    return {{line.find('\r'),
             "lines end with a lone CR; end them with LF or CRLF."}};
  }
  if (line.starts_with("{\"") &&
      (line.ends_with('}') || line.ends_with("}\r"))) {
    return {{0, "this is JSON; give the file a name that ends in .jsonl."}};
  }
  return std::nullopt;
}

}  // namespace bertprep
