#include "cc/core/bpe/character_symbols.h"

#include "cc/core/base/utf8.h"
#include "cc/core/text/unicode.h"

namespace bertprep {

CharacterSymbols::CharacterSymbols(const Vocab& vocab, const BpeRules& rules,
                                   const Steps& steps)
    : rules_(rules),
      mark_id_(rules.IdOfCharacter(Metaspace::kMark)),
      char_tokens_(unicode::kTableSize) {
  for (char32_t code = 0; code < unicode::kTableSize; ++code) {
    // U+FFFD may stand for an invalid byte, so it is left to the slow path.
    const bool is_character =
        code != utf8::kReplacement && !unicode::IsSurrogate(code);
    const auto plain = is_character ? steps.PlainOf(code) : std::nullopt;
    if (!plain) continue;
    const bool is_mark = plain->code == ' ' || plain->code == Metaspace::kMark;
    int32_t id = is_mark ? mark_id_ : rules.IdOfCharacter(plain->code);
    if (id == kNoId)
      id = vocab.options().byte_fallback && plain->code == code && !is_mark
               ? kAsBytes
               : kHard;
    char_tokens_[code] = {id, plain->leads, plain->follows};
  }
}

void CharacterSymbols::Fill(const FreshRuns& runs, const MergeTable& table,
                            Symbols& symbols) const {
  symbols.count = 0;
  for (int32_t i = 0; i < runs.size(); ++i) {
    const int32_t first = symbols.count;
    if (!AppendRun(runs[i], runs.Begin(i), symbols)) {
      symbols.hard_offsets[symbols.hard_count++] = runs.Begin(i);
      symbols.count = first;
    }
    symbols.extents[symbols.count] = 0;
    symbols.ids[symbols.count++] = Symbols::kRunEnd;
  }
  const MergeTable::View view = table.view();
  for (int32_t i = 1; i < symbols.count; ++i) {
    const int32_t left = symbols.ids[i - 1];
    const int32_t right = symbols.ids[i];
    const bool ends_word = left == Symbols::kRunEnd ||
                           right == Symbols::kRunEnd || right == mark_id_;
    symbols.keys[i] = ends_word
                          ? Symbols::kWordEnd
                          : static_cast<int32_t>(view.RankOf(left, right)
                                                 << Symbols::kPositionBits);
  }
}

// Appends the initial symbols of the word `run`, which is at `offset` in the
// window's uncached text (`fresh_text`). Returns false if the word needs the
// full normalizer or has an unknown character.
bool CharacterSymbols::AppendRun(std::string_view run, int32_t offset,
                                 Symbols& symbols) const {
  using PackedExtent = Window::PackedExtent;
  int32_t count = symbols.count;
  const auto append = [&](int32_t id, size_t begin, size_t end) {
    const bool starts_word = id == mark_id_ || count == symbols.count;
    symbols.extents[count] =
        PackedExtent::Of(offset + static_cast<int32_t>(begin),
                         offset + static_cast<int32_t>(end)) |
        (starts_word ? PackedExtent::kStartsWord : 0);
    symbols.ids[count++] = id;
  };
  uint8_t leads = 0;
  for (size_t pos = 0; pos < run.size();) {
    const auto [code, size] = utf8::Decode(run, pos);
    const CharToken token =
        char_tokens_[code < unicode::kTableSize ? code
                                                : unicode::kOutsideTable];
    if (token.id == kHard || (leads & token.follows) != 0 || mark_id_ == kNoId)
      return false;
    leads = token.leads;
    if (pos == 0 && token.id != mark_id_ &&
        rules_.metaspace().prefix != Metaspace::Prefix::kNever)
      append(mark_id_, 0, size);
    if (token.id != kAsBytes) {
      append(token.id, pos, pos + size);
    } else {
      for (const char byte : run.substr(pos, size))
        append(rules_.IdOfByte(byte), pos, pos + size);
    }
    pos += size;
  }
  symbols.count = count;
  return true;
}

}  // namespace bertprep
