#include "cc/core/reading/block_cut.h"

#include <optional>
#include <utility>

#include "cc/core/base/error.h"
#include "cc/core/base/utf8.h"
#include "cc/core/reading/validation_split.h"
#include "cc/core/text/unicode.h"

namespace bertprep {
namespace {

constexpr size_t kNone = std::string_view::npos;

// The end of the first line from `pos` on that is not blank.
size_t EndOfText(std::string_view window, size_t pos) {
  return window.find('\n', window.find_first_not_of(" \t\r\n", pos));
}

std::optional<size_t> EndOfDocument(std::string_view window) {
  for (size_t end = EndOfText(window, 0); end != kNone;
       end = EndOfText(window, end)) {
    const size_t next = window.find_first_not_of(" \t\r", end + 1);
    if (next != kNone && window[next] == '\n') return end;
  }
  return std::nullopt;
}

size_t EndOfWord(std::string_view window) {
  size_t last_character = 0;
  for (size_t pos = window.size(); pos-- > 0;) {
    const utf8::Decoded decoded = utf8::Decode(window, pos);
    if (!decoded.valid()) continue;
    const unicode::Kind kind = unicode::PropertiesOf(decoded.code).kind;
    if (kind != unicode::Kind::kLetter && kind != unicode::Kind::kDeleted) {
      return pos;
    }
    if (last_character == 0) last_character = pos;
  }
  return last_character;
}

}  // namespace

size_t FindCut(std::string_view window, bool ends_file, size_t document_reach) {
  if (const auto end = EndOfDocument(window.substr(0, document_reach))) {
    return *end;
  }
  // The end of a file also ends a document.
  if (ends_file && window.size() < document_reach) return window.size();
  if (const size_t end = EndOfText(window, 0); end != kNone) return end;
  if (ends_file) return window.size();
  const size_t space = window.find_last_of(" \t\r\n");
  return space != kNone ? space : EndOfWord(window);
}

size_t NextCut(std::string_view text, int64_t pos, bool text_ends_file,
               size_t document_reach) {
  if (pos < 0 || std::cmp_less(text.size(), pos)) {
    Refuse("the position ", pos, " is outside its text.");
  }
  const std::string_view window = text.substr(pos, kCutWindowBytes);
  const bool ends_file = text_ends_file && window.size() < kCutWindowBytes;
  return pos + FindCut(window, ends_file, document_reach);
}

std::optional<size_t> NextDocumentEnd(std::string_view text, size_t pos,
                                      bool text_ends_file, bool is_one_line) {
  std::string_view rest = text.substr(pos);
  // A last line that is cut off may seem blank.
  if (!text_ends_file && !is_one_line) rest = rest.substr(0, rest.rfind('\n'));
  const size_t size = FirstDocumentSize(rest, is_one_line);
  if (size == rest.size() && !text_ends_file) return std::nullopt;
  return pos + size;
}

}  // namespace bertprep
