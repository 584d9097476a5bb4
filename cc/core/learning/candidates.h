#ifndef BERTPREP_CC_CORE_LEARNING_CANDIDATES_H_
#define BERTPREP_CC_CORE_LEARNING_CANDIDATES_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "cc/core/learning/word_counts.h"

namespace bertprep {

// The pieces that a vocabulary for some words could contain, and where each
// occurs. They are the whole words and the substrings that recur, which are the
// nodes of the words' suffix tree.
class Candidates {
 public:
  using Id = uint32_t;
  // An index into the characters of all the words, laid end to end with a
  // separator after each word.
  using Position = uint32_t;

  static constexpr uint32_t kNone = UINT32_MAX;
  static constexpr size_t kMaxWordSize = UINT8_MAX;

  struct Piece {
    // The longest candidate that is a proper prefix of this piece, or kNone.
    Id prefix;
    // The index of the word that equals this piece, or kNone.
    uint32_t word;
    // The inclusive range of `positions_` that lists where the piece occurs.
    uint32_t first_occurrence;
    uint32_t last_occurrence;
    uint8_t size;  // The length in characters, at least 2.
    bool starts_word;
  };

  struct Word {
    Position begin;
    Position end;
    Id whole;
    int64_t count;
    int64_t occurrences;
  };

  // Ignores words of one character, and words longer than kMaxWordSize.
  explicit Candidates(std::span<const CountedWord> words);

  std::span<const Piece> pieces() const { return pieces_; }
  std::span<const Word> words() const { return words_; }
  size_t position_count() const { return codes_.size(); }

  // Returns the positions at which `piece` occurs as part of a longer word.
  std::span<const Position> PositionsOf(const Piece& piece) const {
    return std::span(positions_)
        .first(piece.last_occurrence + 1)
        .subspan(piece.first_occurrence + (piece.word == kNone ? 0 : 1));
  }

  // Returns the piece's text, without the suffix indicator ("##").
  std::string Spelling(const Piece& piece) const;

 private:
  void AddWord(CountedWord word);
  void AddPieces(std::span<Position> positions, size_t size, Id prefix,
                 bool start_words);

  std::vector<char32_t> codes_;  // The character at each position.
  // A suffix array: the positions at which one piece occurs are contiguous.
  std::vector<Position> positions_;
  std::vector<Piece> pieces_;
  std::vector<Word> words_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_LEARNING_CANDIDATES_H_
