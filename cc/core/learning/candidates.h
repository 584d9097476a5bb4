#ifndef BERTPREP_CC_CORE_LEARNING_CANDIDATES_H_
#define BERTPREP_CC_CORE_LEARNING_CANDIDATES_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "cc/core/learning/word_counts.h"

namespace bertprep {

// The pieces that a vocabulary could have for some words, and where each
// occurs: whole words, and parts that recur. It is the words' suffix tree.
class Candidates {
 public:
  using Id = uint32_t;
  // A character's index among those of all words. A gap follows each word.
  using Place = uint32_t;

  static constexpr uint32_t kNone = UINT32_MAX;
  static constexpr size_t kMaxWordSize = UINT8_MAX;

  struct Piece {
    Id prefix;      // The longest candidate that it begins with, or kNone.
    uint32_t word;  // The word that it is the whole of, or kNone.
    uint32_t first_occurrence;
    uint32_t last_occurrence;
    uint8_t size;  // Two characters or more.
    bool starts_word;
  };

  struct Word {
    Place begin;
    Place end;
    Id whole;
    int64_t count;
    int64_t occurrences;
  };

  // Leaves out words of one character, and of more than kMaxWordSize.
  explicit Candidates(std::span<const CountedWord> words);

  std::span<const Piece> pieces() const { return pieces_; }
  std::span<const Word> words() const { return words_; }
  size_t place_count() const { return codes_.size(); }

  // Where the piece is a part of a longer word.
  std::span<const Place> PlacesOf(const Piece& piece) const {
    return std::span(places_)
        .first(piece.last_occurrence + 1)
        .subspan(piece.first_occurrence + (piece.word == kNone ? 0 : 1));
  }

  // Its characters, without the suffix indicator.
  std::string Spelling(const Piece& piece) const;

 private:
  void AddWord(CountedWord word);
  void AddPieces(std::span<Place> places, size_t size, Id prefix,
                 bool start_words);

  std::vector<char32_t> codes_;  // By place.
  std::vector<Place> places_;    // Those of a piece lie together.
  std::vector<Piece> pieces_;
  std::vector<Word> words_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_LEARNING_CANDIDATES_H_
