#include "cc/core/vocab/spelling.h"

#include <array>
#include <charconv>

#include "cc/core/base/utf8.h"

namespace bertprep {
namespace {

// GPT-2's byte alphabet. A byte that is printable in Latin-1 maps to itself,
// and the other bytes map in order to U+0100 and up.
constexpr auto kCharacterOfByte = [] {
  std::array<char32_t, 256> characters = {};
  for (char32_t byte = 0, next = 256; byte < 256; ++byte) {
    const bool is_printable =
        (byte > ' ' && byte <= '~') || (byte > 0xA0 && byte != 0xAD);
    characters[byte] = is_printable ? byte : next++;
  }
  return characters;
}();

constexpr auto kByteOfCharacter = [] {
  std::array<int16_t, kCharacterOfByte[0xAD] + 1> bytes = {};
  bytes.fill(-1);
  for (int16_t byte = 0; byte < 256; ++byte)
    bytes[kCharacterOfByte[byte]] = byte;
  return bytes;
}();

}  // namespace

char32_t CharacterOfByte(uint8_t byte) { return kCharacterOfByte[byte]; }

bool AppendAlphabetBytes(std::string_view token, std::string& bytes) {
  const size_t size_before = bytes.size();
  for (size_t pos = 0; pos < token.size();) {
    const auto [code, size] = utf8::Decode(token, pos);
    if (code >= kByteOfCharacter.size() || kByteOfCharacter[code] < 0) {
      bytes.resize(size_before);
      return false;
    }
    bytes += static_cast<char>(kByteOfCharacter[code]);
    pos += size;
  }
  return true;
}

std::optional<uint8_t> FallbackByte(std::string_view token) {
  if (token.size() != 6 || !token.starts_with("<0x") || token.back() != '>')
    return std::nullopt;
  uint8_t byte = 0;
  const char* const end = &token.back();
  if (std::from_chars(&token[3], end, byte, 16).ptr != end) return std::nullopt;
  return byte;
}

std::string FallbackToken(uint8_t byte) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  return {'<', '0', 'x', kDigits[byte >> 4], kDigits[byte & 15], '>'};
}

void AppendTokenBytes(const Vocab& vocab, int32_t id, std::string& bytes) {
  std::string_view token = vocab.token(id);
  if (vocab.options().decoder == Decoder::kByteLevel) {
    if (!AppendAlphabetBytes(token, bytes)) bytes += token;
    return;
  }
  if (const auto byte = FallbackByte(token);
      byte && vocab.options().decode_bytes) {
    bytes += static_cast<char>(*byte);
    return;
  }
  for (size_t mark = token.find(kSpaceMark); mark != std::string_view::npos;
       mark = token.find(kSpaceMark)) {
    bytes.append(token.substr(0, mark)) += ' ';
    token.remove_prefix(mark + kSpaceMark.size());
  }
  bytes += token;
}

}  // namespace bertprep
