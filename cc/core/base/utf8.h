#ifndef BERTPREP_CC_CORE_BASE_UTF8_H_
#define BERTPREP_CC_CORE_BASE_UTF8_H_

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "cc/core/base/buffer.h"
#include "cc/core/base/bytes.h"

namespace bertprep::utf8 {

// U+FFFD, which an invalid byte decodes to. BERT deletes both the invalid byte
// and a real U+FFFD.
inline constexpr char32_t kReplacement = 0xFFFD;

// A placeholder for an invalid byte that must stay in its word. U+FFFF is a
// Unicode noncharacter, so no vocabulary holds it.
inline constexpr char32_t kNoCharacter = 0xFFFF;

inline std::string_view WithoutBom(std::string_view text) {
  constexpr std::string_view kBom = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(kBom) ? kBom.size() : 0);
}

// A code point and its length in bytes. An invalid byte is {kReplacement, 1}.
struct Decoded {
  char32_t code;
  uint32_t size;

  bool valid() const { return code != kReplacement || size != 1; }
};

inline bool IsContinuation(char byte) { return (byte & 0xC0) == 0x80; }

// Decodes the character at `pos`, which must be inside `text`. Overlong forms,
// surrogates and truncated sequences are invalid, one byte at a time.
inline Decoded Decode(std::string_view text, size_t pos) {
  const char32_t lead = static_cast<uint8_t>(text[pos]);
  if (lead < 0x80) return {lead, 1};

  const size_t left = text.size() - pos;
  // Returns the six payload bits of byte i if it is a continuation byte, and
  // 0x40 or more if it is not.
  const auto tail = [&](size_t i) -> char32_t {
    return static_cast<uint8_t>(text[pos + i]) ^ 0x80U;
  };
  if (lead < 0xE0) {
    if (lead >= 0xC2 && left >= 2 && tail(1) < 0x40) {
      return {(lead & 0x1F) << 6 | tail(1), 2};
    }
  } else if (lead < 0xF0) {
    if (left >= 3 && (tail(1) | tail(2)) < 0x40) {
      const char32_t code = (lead & 0x0F) << 12 | tail(1) << 6 | tail(2);
      if (code >= 0x800 && (code < 0xD800 || code > 0xDFFF)) return {code, 3};
    }
  } else if (left >= 4 && (tail(1) | tail(2) | tail(3)) < 0x40) {
    const char32_t code =
        (lead & 0x0F) << 18 | tail(1) << 12 | tail(2) << 6 | tail(3);
    if (code >= 0x10000 && code <= 0x10FFFF) return {code, 4};
  }
  return {kReplacement, 1};
}

// Decodes the character that ends at `end`, which must be above zero.
inline Decoded DecodeBefore(std::string_view text, size_t end) {
  size_t begin = end - 1;
  while (begin > 0 && end - begin < 4 && IsContinuation(text[begin])) --begin;
  const Decoded decoded = Decode(text, begin);
  return begin + decoded.size == end ? decoded : Decoded{kReplacement, 1};
}

// Whether the `kSize` bytes of `text` from `pos` on exist and are all ASCII.
template <size_t kSize = 8>
bool AsciiAhead(std::string_view text, size_t pos) {
  static_assert(kSize % 8 == 0);
  if (pos + kSize > text.size()) return false;
  uint64_t bits = 0;
  for (size_t i = 0; i < kSize; i += 8) bits |= Load64(&text[pos + i]);
  return (bits & InEveryByte(0x80)) == 0;
}

// Returns the length of the longest prefix of `text` that is valid UTF-8.
inline size_t ValidSize(std::string_view text) {
  size_t pos = 0;
  while (pos < text.size()) {
    if (AsciiAhead(text, pos)) {
      pos += 8;
      continue;
    }
    const Decoded decoded = Decode(text, pos);
    if (!decoded.valid()) break;
    pos += decoded.size;
  }
  return pos;
}

// Converts byte offsets in a text to character offsets in constant time. Every
// byte that is not a UTF-8 continuation byte counts as a character.
class CharacterCounter {
 public:
  // Indexes `text`, replacing the previous text.
  void Start(std::string_view text) {
    groups_.Truncate(0);
    char bits = 0;
    for (const char byte : text) bits = static_cast<char>(bits | byte);
    if ((bits & 0x80) == 0) return;
    uint32_t count = 0;
    const auto add = [&](uint64_t bytes) {
      const uint64_t firsts = (~bytes >> 7 | bytes >> 6) & InEveryByte(1);
      const uint64_t sums = firsts * InEveryByte(1);
      groups_.Append({count, std::bit_cast<Counts>(sums << 8)});
      count += sums >> 56;
    };
    for (; text.size() >= 8; text.remove_prefix(8)) add(Load64(text.data()));
    std::array<char, 8> last = {};
    std::ranges::copy(text, last.begin());
    add(Load64(last.data()));
  }

  // Returns how many characters start before the offset `byte`.
  uint32_t Before(uint32_t byte) const {
    // An ASCII text has no index: its byte and character offsets are equal.
    if (groups_.size() == 0) return byte;
    const Group& group = groups_.span()[byte / 8];
    return group.before + group.within[byte % 8];
  }

 private:
  using Counts = std::array<uint8_t, 8>;
  // Character counts for eight bytes of text: how many characters start before
  // the group, and how many start inside it before each byte.
  struct Group {
    uint32_t before;
    Counts within;
  };

  Buffer<Group> groups_;
};

inline size_t EncodedSize(char32_t code) {
  return 1 + size_t{code >= 0x80} + size_t{code >= 0x800} +
         size_t{code >= 0x10000};
}

// Writes the UTF-8 of `code` to `out`, which must have room for it, and returns
// the position after the last byte.
inline char* Encode(char32_t code, char* out) {
  const auto tail = [code](int shift) {
    return static_cast<char>(0x80 | (code >> shift & 0x3F));
  };
  if (code < 0x80) {
    *out++ = static_cast<char>(code);
    return out;
  }
  if (code < 0x800) {
    *out++ = static_cast<char>(0xC0 | code >> 6);
  } else if (code < 0x10000) {
    *out++ = static_cast<char>(0xE0 | code >> 12);
    *out++ = tail(6);
  } else {
    *out++ = static_cast<char>(0xF0 | code >> 18);
    *out++ = tail(12);
    *out++ = tail(6);
  }
  *out++ = tail(0);
  return out;
}

inline void Append(char32_t code, std::string& out) {
  char bytes[4];
  out.append(bytes, Encode(code, bytes));
}

}  // namespace bertprep::utf8

#endif  // BERTPREP_CC_CORE_BASE_UTF8_H_
