#include "cc/core/learning/candidates.h"

#include <algorithm>

#include "cc/core/base/utf8.h"

namespace bertprep {
namespace {

// The separator after each word. No word contains it, and it sorts first.
constexpr char32_t kSeparator = 0;

}  // namespace

Candidates::Candidates(std::span<const CountedWord> words) {
  for (const CountedWord word : words) AddWord(word);
  positions_.reserve(codes_.size());
  for (const Word& word : words_) positions_.push_back(word.begin);
  for (const Word& word : words_) {
    for (Position at = word.begin + 1; at + 1 < word.end; ++at) {
      positions_.push_back(at);
    }
  }
  AddPieces(std::span(positions_).first(words_.size()), 0, kNone, true);
  AddPieces(std::span(positions_).subspan(words_.size()), 0, kNone, false);
}

void Candidates::AddWord(CountedWord word) {
  const auto begin = static_cast<Position>(codes_.size());
  for (size_t pos = 0; pos < word.text.size();) {
    const auto [code, size] = utf8::Decode(word.text, pos);
    codes_.push_back(code);
    pos += size;
  }
  const auto end = static_cast<Position>(codes_.size());
  if (end - begin < 2 || end - begin > kMaxWordSize) {
    codes_.resize(begin);
    return;
  }
  codes_.push_back(kSeparator);
  words_.push_back({begin, end, kNone, word.count, word.occurrences});
}

// Adds the candidates that begin at `positions`, all of which share their first
// `size` characters. The recursion is at most kMaxWordSize deep.
// NOLINTNEXTLINE(misc-no-recursion)
void Candidates::AddPieces(std::span<Position> positions, size_t size,
                           Id prefix, bool start_words) {
  if (positions.size() < (start_words ? 1U : 2U)) return;
  const auto next = [&](Position position) { return codes_[position + size]; };
  std::ranges::sort(positions, {}, next);

  // A substring that is always followed by the same character is no candidate,
  // since the longer substring is at least as useful.
  const bool ends_word = next(positions.front()) == kSeparator;
  if (size > 1 &&
      (ends_word || next(positions.front()) != next(positions.back()))) {
    const auto first =
        static_cast<uint32_t>(positions.data() - positions_.data());
    Piece piece{prefix,
                kNone,
                first,
                static_cast<uint32_t>(first + positions.size() - 1),
                static_cast<uint8_t>(size),
                start_words};
    prefix = pieces_.size();
    if (start_words && ends_word) {
      const auto word =
          std::ranges::lower_bound(words_, positions.front(), {}, &Word::begin);
      word->whole = prefix;
      piece.word = word - words_.begin();
    }
    pieces_.push_back(piece);
  }
  while (!positions.empty()) {
    const char32_t code = next(positions.front());
    const size_t count =
        std::ranges::upper_bound(positions, code, {}, next) - positions.begin();
    if (code != kSeparator) {
      AddPieces(positions.first(count), size + 1, prefix, start_words);
    }
    positions = positions.subspan(count);
  }
}

std::string Candidates::Spelling(const Piece& piece) const {
  std::string spelling;
  for (const char32_t code : std::span(codes_).subspan(
           positions_[piece.first_occurrence], piece.size)) {
    utf8::Append(code, spelling);
  }
  return spelling;
}

}  // namespace bertprep
