#include "cc/core/rows/word_finder.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "cc/core/base/utf8.h"
#include "cc/core/text/character_class.h"
#include "cc/core/text/unicode.h"
#include "cc/core/vocab/spelling.h"

namespace bertprep {
namespace {

// The kinds of word in GPT-2's pattern, as bits. `VocabOptions::word_edges`
// uses the same numbers. kAsBefore means that the next token can continue the
// same kinds of word as this token could.
enum WordKinds : uint8_t {
  kNoWord = 0,
  kLetters = 1,
  kDigits = 2,
  kSigns = 4,
  kAnyWord = 7,
  kAsBefore = 8,
};

// How one token connects to the tokens before and after it.
struct WordEdges {
  uint8_t joins;   // The kinds of word that the token can continue.
  uint8_t leaves;  // The kinds of word that the next token can continue.

  // Returns whether the token continues the current word. `open` holds the
  // previous token's `leaves`, and is updated.
  bool Continues(uint8_t& open) const {
    return (joins & std::exchange(open, leaves == kAsBefore ? open : leaves)) !=
           0;
  }
};

bool IsSpelled(const VocabOptions& options) {
  return options.model != ModelKind::kWordPiece || options.spells_words;
}

WordKinds KindOfCharacter(char32_t code) {
  if (code == ' ') return kNoWord;
  switch (unicode::ClassOf(code)) {
    case unicode::CharacterClass::kLetter:
      return kLetters;
    case unicode::CharacterClass::kNumber:
      return kDigits;
    default:
      return kSigns;
  }
}

// Returns the offset of the last character of `text`, which must not be empty.
size_t LastCharacter(std::string_view text) {
  size_t pos = text.size() - 1;
  while (pos > 0 && utf8::IsContinuation(text[pos])) --pos;
  return pos;
}

// Infers a byte-level token's edges from GPT-2's pattern, as far as its own
// bytes allow.
WordEdges EdgesOfBytes(std::string_view token) {
  constexpr std::string_view kContractions[] = {"'s", "'t",  "'re", "'ve",
                                                "'m", "'ll", "'d"};
  if (token.starts_with('\'') && std::ranges::count(kContractions, token) > 0)
    return {kSigns, kNoWord};
  const auto is_space = [](char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
  };
  if (std::ranges::all_of(token, is_space))
    return {kNoWord, token == " " ? kAnyWord : kNoWord};
  // Skip continuation bytes, which finish a character that an earlier token
  // began.
  const std::string_view rest(
      std::ranges::find_if_not(token, utf8::IsContinuation), token.end());
  if (rest.empty()) return {kAnyWord, kAsBefore};

  const size_t last = LastCharacter(rest);
  const char32_t last_code = utf8::Decode(rest, last).code;
  WordKinds leaves = KindOfCharacter(last_code);
  if (last_code == utf8::kReplacement) {
    // The token ends inside a character, so guess its kind from the lead byte.
    // C2, E2 and F0 begin Latin-1's symbols, U+2000 to U+2FFF and emoji. The
    // others mostly begin letters.
    const char lead = rest[last];
    leaves =
        lead == '\xC2' || lead == '\xE2' || lead == '\xF0' ? kSigns : kLetters;
  }
  if (rest.size() < token.size()) return {kAnyWord, leaves};
  return {last == 0 ? leaves : KindOfCharacter(utf8::Decode(rest, 0).code),
          leaves};
}

bool IsOfUnspacedScript(char32_t code) {
  constexpr std::pair<char32_t, char32_t> kRanges[] = {
      {0x0E00, 0x109F},    // Thai, Lao, Tibetan and Myanmar.
      {0x1780, 0x17FF},    // Khmer.
      {0x1950, 0x1AAF},    // Tai Le, New Tai Lue, Buginese and Tai Tham.
      {0x1B00, 0x1B7F},    // Balinese.
      {0x2E80, 0x312F},    // Radicals, ideographic stops, kana and Bopomofo.
      {0x3190, 0xA4CF},    // Ideographs and Yi.
      {0xA980, 0xAADF},    // Javanese, more of Myanmar, Cham and Tai Viet.
      {0xF900, 0xFAFF},    // Compatibility ideographs.
      {0xFF00, 0xFF9F},    // Full-width forms and half-width kana.
      {0x1AFF0, 0x1B16F},  // Historic kana.
      {0x20000, 0x3FFFF},  // Rare ideographs.
  };
  return code >= kRanges[0].first &&
         std::ranges::any_of(kRanges, [code](const auto& range) {
           return code >= range.first && code <= range.second;
         });
}

}  // namespace

bool ShowsWords(const VocabOptions& options) {
  return !options.ids_only || options.spells_words ||
         !options.word_edges.empty();
}

template <typename T>
std::span<const uint8_t> WordFinder::Continuations(std::span<const T> ids) {
  continues_.resize(ids.size());
  const std::string_view edges = vocab_.options().word_edges;
  uint8_t* const continues = continues_.data();
  if (IsSpelled(vocab_.options())) {
    FindInSpelling(ids);
  } else if (edges.empty()) {
    for (size_t i = 0; i < ids.size(); ++i)
      continues[i] = vocab_.ContinuesWord(static_cast<int32_t>(ids[i]));
  } else {
    uint8_t open = kNoWord;
    for (size_t i = 0; i < ids.size(); ++i) {
      const auto digit = [&](size_t side) {
        return static_cast<uint8_t>(
            edges[2 * static_cast<size_t>(ids[i]) + side] - '0');
      };
      continues[i] = WordEdges{digit(0), digit(1)}.Continues(open);
    }
  }
  return continues_;
}

template <typename T>
void WordFinder::FindInSpelling(std::span<const T> ids) {
  const bool is_of_bytes = vocab_.options().decoder == Decoder::kByteLevel;
  text_.clear();
  begins_.clear();
  uint8_t open = kNoWord;
  for (size_t i = 0; i < ids.size(); ++i) {
    begins_.push_back(text_.size());
    AppendTokenBytes(vocab_, static_cast<int32_t>(ids[i]), text_);
    const std::string_view token = std::string_view(text_).substr(begins_[i]);
    continues_[i] = is_of_bytes ? EdgesOfBytes(token).Continues(open)
                                : !token.starts_with(' ');
  }
  DivideUnspacedScripts();
}

void WordFinder::DivideUnspacedScripts() {
  const std::string_view text = text_;
  for (size_t i = 1; i < begins_.size(); ++i) {
    const size_t pos = begins_[i];
    // A token that follows a space keeps its value in `continues_`, since in
    // any script a space belongs to the word that follows it.
    if (pos == 0 || pos == text.size() || text[pos - 1] == ' ' ||
        utf8::IsContinuation(text[pos])) {
      continue;
    }
    const char32_t next = utf8::Decode(text, pos).code;
    if (IsOfUnspacedScript(next)) {
      continues_[i] =
          unicode::HuggingFacePropertiesOf(next).Has(unicode::kMark) ? 1 : 0;
    } else if (utf8::IsContinuation(text[pos - 1])) {
      const std::string_view last =
          text.substr(0, pos).substr(pos - std::min<size_t>(pos, 4));
      if (IsOfUnspacedScript(utf8::Decode(last, LastCharacter(last)).code))
        continues_[i] = 0;
    }
  }
}

template std::span<const uint8_t> WordFinder::Continuations(
    std::span<const int32_t>);
template std::span<const uint8_t> WordFinder::Continuations(
    std::span<const int64_t>);

}  // namespace bertprep
