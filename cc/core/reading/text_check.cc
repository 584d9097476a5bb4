#include "cc/core/reading/text_check.h"

#include <algorithm>
#include <cstddef>
#include <optional>

#include "cc/core/base/error.h"
#include "cc/core/base/utf8.h"

namespace bertprep {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

struct TextFault {
  size_t pos;
  std::string_view remedy;  // What is wrong, and what to do.
};

std::optional<TextFault> FindBadByte(std::string_view text) {
  const size_t pos = utf8::ValidSize(text);
  if (pos == text.size()) return std::nullopt;
  return {{pos, "not UTF-8; save the text as UTF-8."}};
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
