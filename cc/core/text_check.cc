#include "cc/core/text_check.h"

#include <algorithm>
#include <cstddef>
#include <optional>

#include "cc/core/bytes.h"
#include "cc/core/error.h"
#include "cc/core/utf8.h"

namespace bertprep {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

struct TextFault {
  size_t pos;
  std::string_view remedy;  // What is wrong, and what to do.
};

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

// A sign that a file is valid UTF-8 only by chance, or is not plain text.
std::optional<TextFault> FindOtherFormat(std::string_view start) {
  if (start.starts_with(kByteOrderMark)) {
    start.remove_prefix(kByteOrderMark.size());
  }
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

}  // namespace

void CheckFileText(std::string_view file_name, int64_t offset,
                   std::string_view text) {
  std::optional<TextFault> fault = FindBadByte(text);
  if (offset == 0 && text.starts_with("\x1F\x8B")) {
    fault = {0, "this is gzip; give the file a name that ends in .gz."};
  } else if (!fault && offset == 0) {
    fault = FindOtherFormat(text);
  }
  if (fault) {
    Refuse(file_name, ", byte ", offset + fault->pos, ": ", fault->remedy);
  }
}

void CheckRecordText(std::string_view file_name, int64_t number,
                     std::string_view text) {
  if (const auto fault = FindBadByte(text)) {
    Refuse(file_name, ", document ", number, ": ", fault->remedy);
  }
}

}  // namespace bertprep
