#ifndef BERTPREP_CC_CORE_VOCAB_SPELLING_H_
#define BERTPREP_CC_CORE_VOCAB_SPELLING_H_

// How the tokens of BPE and Unigram spell the bytes that they stand for.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "cc/core/vocab/vocab.h"

namespace bertprep {

inline constexpr std::string_view kSpaceMark = "▁";

// The printable character that GPT-2's alphabet has for a byte.
char32_t CharacterOfByte(uint8_t byte);

// Appends the bytes that `token` spells in that alphabet. Appends nothing and
// returns false if it has any other character.
bool AppendAlphabetBytes(std::string_view token, std::string& bytes);

// The byte of a token such as "<0x0A>".
std::optional<uint8_t> FallbackByte(std::string_view token);

// The token that a model falls back to for a byte.
std::string FallbackToken(uint8_t byte);

// Appends the bytes that a token of BPE or Unigram stands for. A space is ' '.
void AppendTokenBytes(const Vocab& vocab, int32_t id, std::string& bytes);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_VOCAB_SPELLING_H_
