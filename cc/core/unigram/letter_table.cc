#include "cc/core/unigram/letter_table.h"

#include <optional>

namespace bertprep {

LetterTable::LetterTable(const Spacing& spacing, const Alphabet& alphabet)
    : spacing_(spacing),
      alphabet_(alphabet),
      mark_(LetterOf(Metaspace::kMark, 0, 0)),
      letters_(kLastCode + 1, {.follows = kUnusual}) {
  for (char32_t code = 0; code < kLastCode; ++code) {
    const std::optional<Steps::Expansion> form = spacing.InsideWord(code);
    if (form && form->codes.size() == 1) {
      letters_[code] = LetterOf(form->codes[0], form->leads, form->follows);
    }
  }
}

size_t LetterTable::Expand(char32_t code, uint8_t leads,
                           std::span<Letter> room) const {
  const std::optional<Steps::Expansion> form = spacing_.InsideWord(code);
  if (!form || (form->follows & leads) != 0 ||
      form->codes.size() > room.size()) {
    return 0;
  }
  std::ranges::transform(form->codes, room.begin(), [&](char32_t each) {
    return LetterOf(each, form->leads, 0);
  });
  return form->codes.size();
}

Letter LetterTable::LetterOf(char32_t normalized, uint8_t leads,
                             uint8_t follows) const {
  const Symbol symbol = alphabet_.SymbolOf(normalized);
  return {symbol, symbol == kNoSymbol ? uint16_t{0} : Letter::BitOf(symbol),
          static_cast<uint8_t>(leads | kUnusual), follows};
}

}  // namespace bertprep
