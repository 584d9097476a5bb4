#ifndef BERTPREP_CC_CORE_VOCAB_SPELLING_H_
#define BERTPREP_CC_CORE_VOCAB_SPELLING_H_

// Converts between the tokens of BPE and Unigram and the bytes that they stand
// for.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "cc/core/vocab/vocab.h"

namespace bertprep {

inline constexpr std::string_view kSpaceMark = "▁";

// Returns the printable character that represents `byte` in GPT-2's alphabet.
char32_t CharacterOfByte(uint8_t byte);

// Appends the bytes that `token` represents in GPT-2's byte alphabet. Returns
// false, and appends nothing, if it has a character outside that alphabet.
bool AppendAlphabetBytes(std::string_view token, std::string& bytes);

// Returns the byte that a token such as "<0x0A>" stands for, or nullopt for any
// other token.
std::optional<uint8_t> FallbackByte(std::string_view token);

// Returns the byte fallback token for `byte`, such as "<0x0A>".
std::string FallbackToken(uint8_t byte);

// Appends the bytes that a token of BPE or Unigram stands for, with ' ' in
// place of "▁" or "Ġ".
void AppendTokenBytes(const Vocab& vocab, int32_t id, std::string& bytes);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_VOCAB_SPELLING_H_
