#include "cc/core/formats/json.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>
#include <vector>

#include "cc/core/base/bytes.h"
#include "cc/core/base/utf8.h"

namespace bertprep::json {
namespace {

constexpr uint64_t kHighBits = InEveryByte(0x80);
constexpr char32_t kNotHex = 0xFFFFFFFF;

constexpr auto kHexValues = [] {
  std::array<char32_t, 256> values = {};
  values.fill(kNotHex);
  for (int i = 0; i < 16; ++i) {
    values["0123456789abcdef"[i]] = values["0123456789ABCDEF"[i]] = i;
  }
  return values;
}();

// The byte that each escape of one letter stands for, or 0.
constexpr auto kEscapes = [] {
  std::array<char, 256> bytes = {};
  for (int i = 0; i < 8; ++i) bytes["\"\\/bfnrt"[i]] = "\"\\/\b\f\n\r\t"[i];
  return bytes;
}();

// Reads four hex digits. The result is above 0xFFFF if they are anything else.
char32_t Hex4(const char* digits) {
  const auto at = [&](int i) {
    return kHexValues[static_cast<uint8_t>(digits[i])];
  };
  return at(0) << 12 | at(1) << 8 | at(2) << 4 | at(3);
}

// The first eight bytes from `pos`, with zeros in place of those past `end`.
uint64_t Peek64(const char* pos, const char* end) {
  if (end - pos >= 8) [[likely]] {
    return Load64(pos);
  }
  std::array<char, 8> last = {};
  std::copy(pos, end, last.begin());
  return Load64(last.data());
}

// How many of the eight bytes come before the first that is no digit. A branch
// for each digit would be mispredicted once for each id.
int LeadingDigits(uint64_t bytes) {
  const uint64_t values = bytes ^ InEveryByte('0');
  const uint64_t others = (values | (values + InEveryByte(0x76))) & kHighBits;
  return std::countr_zero(others) / 8;
}

// The number that the first `count` bytes spell, for a count from 1 to 8.
int64_t DigitsValue(uint64_t bytes, int count) {
  uint64_t value = (bytes & InEveryByte(0x0F)) << (64 - 8 * count);
  value = (value * 10 + (value >> 8)) & 0x00FF00FF00FF00FF;
  value = (value * 100 + (value >> 16)) & 0x0000FFFF0000FFFF;
  return static_cast<uint32_t>(value * 10000 + (value >> 32));
}

bool IsHighSurrogate(char32_t code) { return (code & 0xFC00) == 0xD800; }
bool IsLowSurrogate(char32_t code) { return (code & 0xFC00) == 0xDC00; }

// Each `Take` function moves past one element of the grammar, and returns
// false if the text has something else there.
class Scanner {
 public:
  explicit Scanner(std::string_view text)
      : pos_(text.data()), end_(pos_ + text.size()) {}

  bool IsAtEnd() { return SkipSpace() == '\0' && pos_ == end_; }

  // Takes a punctuation mark and the white space before it.
  bool TakeMark(char mark) {
    return Take(mark) || (SkipSpace() == mark && Take(mark));
  }

  // Takes an object's members and closing brace; the opening brace is already
  // taken. Lists them in `members` unless that is null.
  // NOLINTNEXTLINE(misc-no-recursion): kMaxDepth bounds it.
  bool TakeMembers(int depth, std::vector<Member>* members) {
    if (TakeMark('}')) return true;
    do {
      SkipSpace();
      const char* const key = pos_;
      if (!Take('"') || !TakeStringRest()) return false;
      const char* const key_end = pos_;
      if (!TakeMark(':')) return false;
      SkipSpace();
      const char* const value = pos_;
      if (!TakeValue(depth)) return false;
      if (members != nullptr) {
        members->push_back({{key, key_end}, {value, pos_}});
      }
    } while (TakeMark(','));
    return TakeMark('}');
  }

  // Takes an integer that is known to be well-formed. Ten digits are enough for
  // an int32, so any more stay unread and make the caller's next Take fail.
  bool TakeInt32(int32_t& result) {
    SkipSpace();
    const bool is_negative = Take('-');
    const uint64_t bytes = Peek64(pos_, end_);
    int count = LeadingDigits(bytes);
    if (count == 0) return false;
    int64_t value = DigitsValue(bytes, count);
    for (pos_ += count; count >= 8 && count < 10 && IsAtDigit(); ++count) {
      value = value * 10 + (*pos_++ - '0');
    }
    if (is_negative) value = -value;
    result = static_cast<int32_t>(value);
    return std::in_range<int32_t>(value);
  }

 private:
  char Peek() const { return pos_ < end_ ? *pos_ : '\0'; }
  bool IsAtDigit() const { return Peek() >= '0' && Peek() <= '9'; }

  bool Take(char byte) {
    if (Peek() != byte) return false;
    ++pos_;
    return true;
  }

  // Returns the byte that follows the white space.
  char SkipSpace() {
    while (Peek() <= ' ' &&
           (Take(' ') || Take('\n') || Take('\r') || Take('\t'))) {
    }
    return Peek();
  }

  // NOLINTNEXTLINE(misc-no-recursion): kMaxDepth bounds it.
  bool TakeValue(int depth) {
    if (Take('"')) return TakeStringRest();
    if (Take('{')) return depth < kMaxDepth && TakeMembers(depth + 1, nullptr);
    if (!Take('[')) return TakeWord() || TakeNumber();
    if (depth == kMaxDepth) return false;
    if (TakeMark(']')) return true;
    do {
      SkipSpace();
      if (!(IsAtDigit() ? TakeNumber() : TakeValue(depth + 1))) return false;
    } while (TakeMark(','));
    return TakeMark(']');
  }

  bool TakeWord() {
    constexpr std::array<std::string_view, 6> kWords = {
        "null", "true", "false", "NaN", "Infinity", "-Infinity"};
    const std::string_view rest(pos_, end_);
    return std::ranges::any_of(kWords, [&](std::string_view word) {
      if (!rest.starts_with(word)) return false;
      pos_ += word.size();
      return true;
    });
  }

  bool TakeDigits() {
    const char* const first = pos_;
    for (int count = 8; count == 8; pos_ += count) {
      count = LeadingDigits(Peek64(pos_, end_));
    }
    return pos_ != first;
  }

  [[gnu::always_inline]] bool TakeNumber() {
    Take('-');
    const char* const first = pos_;
    if (!TakeDigits() || (*first == '0' && pos_ - first > 1)) return false;
    if (Take('.') && !TakeDigits()) return false;
    if (!Take('e') && !Take('E')) return true;
    if (!Take('+')) Take('-');
    return TakeDigits();
  }

  // Takes the rest of a string whose opening quote is already taken.
  bool TakeStringRest() {
    while (true) {
      if (Peek() != '\\') SkipPlainCharacters();
      if (!Take('\\')) return Take('"');
      if (Take('u')) {
        if (end_ - pos_ < 4 || Hex4(pos_) > 0xFFFF) return false;
        pos_ += 4;
      } else if (kEscapes[static_cast<uint8_t>(Peek())] != 0) {
        ++pos_;
      } else {
        return false;
      }
    }
  }

  // Stops at a quote, a backslash, a control character or the end.
  void SkipPlainCharacters() {
    for (const char* pos = pos_;; pos += 8) {
      const uint64_t bytes = Peek64(pos, end_);
      const uint64_t borrows = ((bytes ^ InEveryByte('"')) - InEveryByte(1)) |
                               ((bytes ^ InEveryByte('\\')) - InEveryByte(1)) |
                               (bytes - InEveryByte(' '));
      if (const uint64_t stops = borrows & ~bytes & kHighBits; stops != 0) {
        pos_ = pos + std::countr_zero(stops) / 8;
        return;
      }
    }
  }

  const char* pos_;
  const char* end_;
};

// Removes an escape of the form \uXXXX, or the two of a surrogate pair, and
// writes the character to `out`. Returns the end of what it wrote.
char* TakeCodePoint(std::string_view& rest, char* out) {
  constexpr size_t kSize = 6;
  char32_t code = Hex4(&rest[2]);
  rest.remove_prefix(kSize);
  if (IsHighSurrogate(code) && rest.starts_with("\\u") &&
      IsLowSurrogate(Hex4(&rest[2]))) {
    code = 0x10000 + ((code & 0x3FF) << 10 | (Hex4(&rest[2]) & 0x3FF));
    rest.remove_prefix(kSize);
  } else if (IsHighSurrogate(code) || IsLowSurrogate(code)) {
    return out;
  }
  return utf8::Encode(code, out);
}

}  // namespace

bool ReadObject(std::string_view text, std::vector<Member>& members) {
  members.clear();
  Scanner scanner(text);
  return scanner.TakeMark('{') && scanner.TakeMembers(1, &members) &&
         scanner.IsAtEnd();
}

void AppendString(std::string_view string, Buffer<char>& out) {
  std::string_view rest = string.substr(1, string.size() - 2);
  char* const begin = out.Room(rest.size());
  char* end = begin;
  while (!rest.empty()) {
    if (rest[0] != '\\') {
      const size_t size = rest.copy(end, rest.find('\\'));
      end += size;
      rest.remove_prefix(size);
    } else if (rest[1] == 'u') {
      end = TakeCodePoint(rest, end);
    } else {
      *end++ = kEscapes[static_cast<uint8_t>(rest[1])];
      rest.remove_prefix(2);
    }
  }
  out.Commit(end - begin);
}

std::string_view Unescaped(std::string_view string, Buffer<char>& scratch) {
  if (string.find('\\') == std::string_view::npos) {
    return string.substr(1, string.size() - 2);
  }
  scratch.Truncate(0);
  AppendString(string, scratch);
  return {scratch.span().data(), scratch.size()};
}

bool AppendIds(std::string_view array, Buffer<char>& out) {
  Scanner scanner(array.substr(1));
  if (scanner.TakeMark(']')) return true;
  // Each id takes two bytes of JSON at least.
  char* const begin = out.Room(array.size() / 2 * sizeof(int32_t));
  char* end = begin;
  do {
    int32_t id = 0;
    if (!scanner.TakeInt32(id)) return false;
    std::memcpy(end, &id, sizeof id);
    end += sizeof id;
  } while (scanner.TakeMark(','));
  out.Commit(end - begin);
  return scanner.TakeMark(']');
}

}  // namespace bertprep::json
