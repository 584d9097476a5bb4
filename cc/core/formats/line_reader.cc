#include "cc/core/formats/line_reader.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "cc/core/base/bytes.h"
#include "cc/core/base/error.h"
#include "cc/core/base/utf8.h"

namespace bertprep {
namespace {

bool IsPythonSpace(char32_t code) {
  if (code < 0x80) {
    return (code >= '\t' && code <= '\r') || (code >= 0x1C && code <= ' ');
  }
  return (code >= 0x2000 && code <= 0x200A) ||
         std::u32string_view(U"\x85\xA0\x1680\x2028\x2029\x202F\x205F\x3000")
                 .find(code) != std::u32string_view::npos;
}

// Finds the first byte from `pos` on that is at most CR, or else the end. One
// pass thus finds both kinds of line end, and NULs.
size_t FindLowByte(std::string_view text, size_t pos) {
  for (; pos + 8 <= text.size(); pos += 8) {
    const uint64_t bytes = Load64(&text[pos]);
    const uint64_t low =
        (bytes - InEveryByte('\r' + 1)) & ~bytes & InEveryByte(0x80);
    if (low != 0) return pos + std::countr_zero(low) / 8;
  }
  while (pos < text.size() && static_cast<uint8_t>(text[pos]) > '\r') ++pos;
  return pos;
}

}  // namespace

std::string_view Trimmed(std::string_view text) {
  while (!text.empty()) {
    const utf8::Decoded first = utf8::Decode(text, 0);
    if (!IsPythonSpace(first.code)) break;
    text.remove_prefix(first.size);
  }
  while (!text.empty()) {
    const utf8::Decoded last = utf8::DecodeBefore(text, text.size());
    if (!IsPythonSpace(last.code)) break;
    text.remove_suffix(last.size);
  }
  return text;
}

std::string_view LineReader::Next() {
  constexpr size_t kTellingBytes = 512;
  constexpr std::string_view kNulRun("\0\0\0\0", 4);
  bool has_nul = false;
  const size_t size = FindLineSize(has_nul);
  std::string_view line = unread().substr(0, size);
  if (line.empty()) return line;
  pos_ += size;
  CheckSize(size, ++number_);
  if (number_ == 1) {
    line = utf8::WithoutBom(line);
    if (std::ranges::count(line.substr(0, kTellingBytes), '\0') > 1) {
      Refuse("line 1: not UTF-8; save the file as UTF-8.");
    }
  }
  if (has_nul && line.find(kNulRun) != std::string_view::npos) {
    Refuse("line ", number_, ": a run of NULs, as a broken download leaves; ",
           "fetch the file again, or remove them.");
  }
  return line;
}

size_t LineReader::FindLineSize(bool& has_nul) {
  for (size_t size = 0;;) {
    size = FindLowByte(unread(), size);
    if (size == unread().size()) {
      CheckSize(size, number_ + 1);
      if (!ReadMore()) return size;
      continue;
    }
    const char byte = unread()[size++];
    has_nul |= byte == '\0';
    if (byte == '\n') return size;
    if (byte == '\r') {
      if (size == unread().size()) ReadMore();
      return unread().substr(size).starts_with('\n') ? size + 1 : size;
    }
  }
}

bool LineReader::ReadMore() {
  if (has_ended_) return false;
  if (mark_ > 0) {
    const std::span<char> held = held_.span();
    std::copy(held.begin() + mark_, held.end(), held.begin());
    held_.Truncate(held.size() - mark_);
    pos_ -= mark_;
    mark_ = 0;
  }
  const size_t size = held_.size();
  append_bytes_(held_);
  has_ended_ = held_.size() == size;
  return !has_ended_;
}

void LineReader::Mark() {
  mark_ = pos_;
  number_at_mark_ = number_;
}

void LineReader::RewindToMark() {
  pos_ = mark_;
  number_ = number_at_mark_;
}

void LineReader::CheckSize(size_t size, int64_t number,
                           std::string_view hint) const {
  if (size <= max_record_bytes_) return;
  Refuse("line ", number, ": longer than the limit of ", max_record_bytes_,
         " bytes; split the document.", hint);
}

}  // namespace bertprep
