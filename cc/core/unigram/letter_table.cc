#include "cc/core/unigram/letter_table.h"

namespace bertprep {

LetterTable::LetterTable(const Spacing& spacing, const Alphabet& alphabet)
    : spacing_(spacing),
      alphabet_(alphabet),
      mark_{.symbol = alphabet.SymbolOf(Metaspace::kMark), .leads = kUnusual},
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

std::optional<Letter> LetterTable::MarkFor(char32_t code, uint8_t leads) const {
  const std::optional<Steps::Expansion> form = spacing_.BetweenWords(code);
  if (!form || (form->follows & leads) != 0) return std::nullopt;
  Letter mark = mark_;
  mark.leads |= form->leads;
  return mark;
}

Letter LetterTable::LetterOf(char32_t normalized, uint8_t leads,
                             uint8_t follows) const {
  const Symbol symbol = alphabet_.SymbolOf(normalized);
  return {symbol, symbol == kNoSymbol ? uint16_t{0} : Letter::BitOf(symbol),
          static_cast<uint8_t>(leads | kUnusual), follows};
}

}  // namespace bertprep
