#include "cc/core/learning/candidates.h"

#include <algorithm>

#include "cc/core/base/utf8.h"

namespace bertprep {
namespace {

constexpr char32_t kGap = 0;  // No word holds it, and it sorts first.

}  // namespace

Candidates::Candidates(std::span<const CountedWord> words) {
  for (const CountedWord word : words) AddWord(word);
  places_.reserve(codes_.size());
  for (const Word& word : words_) places_.push_back(word.begin);
  for (const Word& word : words_) {
    for (Place at = word.begin + 1; at + 1 < word.end; ++at) {
      places_.push_back(at);
    }
  }
  AddPieces(std::span(places_).first(words_.size()), 0, kNone, true);
  AddPieces(std::span(places_).subspan(words_.size()), 0, kNone, false);
}

void Candidates::AddWord(CountedWord word) {
  const auto begin = static_cast<Place>(codes_.size());
  for (size_t pos = 0; pos < word.text.size();) {
    const auto [code, size] = utf8::Decode(word.text, pos);
    codes_.push_back(code);
    pos += size;
  }
  const auto end = static_cast<Place>(codes_.size());
  if (end - begin < 2 || end - begin > kMaxWordSize) {
    codes_.resize(begin);
    return;
  }
  codes_.push_back(kGap);
  words_.push_back({begin, end, kNone, word.count, word.occurrences});
}

// All `places` have their first `size` characters in common. The recursion is
// no deeper than kMaxWordSize.
// NOLINTNEXTLINE(misc-no-recursion)
void Candidates::AddPieces(std::span<Place> places, size_t size, Id prefix,
                           bool start_words) {
  if (places.size() < (start_words ? 1U : 2U)) return;
  const auto next = [&](Place place) { return codes_[place + size]; };
  std::ranges::sort(places, {}, next);

  // A part that always goes on in the same way is no better than the longer.
  const bool ends_word = next(places.front()) == kGap;
  if (size > 1 && (ends_word || next(places.front()) != next(places.back()))) {
    const auto first = static_cast<uint32_t>(places.data() - places_.data());
    Piece piece{prefix,
                kNone,
                first,
                static_cast<uint32_t>(first + places.size() - 1),
                static_cast<uint8_t>(size),
                start_words};
    prefix = pieces_.size();
    if (start_words && ends_word) {
      const auto word =
          std::ranges::lower_bound(words_, places.front(), {}, &Word::begin);
      word->whole = prefix;
      piece.word = word - words_.begin();
    }
    pieces_.push_back(piece);
  }
  while (!places.empty()) {
    const char32_t code = next(places.front());
    const size_t count =
        std::ranges::upper_bound(places, code, {}, next) - places.begin();
    if (code != kGap) {
      AddPieces(places.first(count), size + 1, prefix, start_words);
    }
    places = places.subspan(count);
  }
}

std::string Candidates::Spelling(const Piece& piece) const {
  std::string spelling;
  for (const char32_t code :
       std::span(codes_).subspan(places_[piece.first_occurrence], piece.size)) {
    utf8::Append(code, spelling);
  }
  return spelling;
}

}  // namespace bertprep
