#include "cc/core/unigram/quick_splitter.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "cc/core/base/utf8.h"
#include "cc/core/passes/window.h"
#include "cc/core/unigram/lattice.h"

namespace bertprep {

// A thread's room for the words that are split together.
struct QuickSplitter::Room {
  struct Word {
    int32_t run;
    int32_t end;  // Among the letters.
  };

  static Room& OfThisThread() {
    thread_local const auto kRoom = std::make_unique<Room>();
    return *kRoom;
  }

  Lattice lattice;
  std::array<Word, Lattice::kCapacity> words;
  std::array<int32_t, Lattice::kCapacity> places;  // Of each letter.
};

// Gathers runs as words of letters, and settles them when it has enough.
template <bool kOrigins>
class QuickSplitter::Batch {
 public:
  Batch(const QuickSplitter& splitter, FreshRuns& runs)
      : splitter_(splitter),
        runs_(runs),
        capacity_(std::min<int64_t>(Lattice::kCapacity,
                                    splitter.trie_.max_letters())) {}

  void SplitAll() {
    // A run that comes after so many letters still has room to expand.
    constexpr size_t kUsualSize = 1536;
    for (int32_t run = 0; run < runs_.size(); ++run) {
      const std::string_view bytes = runs_[run];
      if (size_ + bytes.size() > kUsualSize) Settle();
      const int32_t end = Read(bytes);
      if (end == size_) continue;
      room_.words[word_count_++] = {run, end};
      size_ = end;
    }
    Settle();
  }

 private:
  using Place = Window::Place;

  // Writes the letters of a run after the first `size_`, and returns their end,
  // which is `size_` if the run must take the slow path.
  int32_t Read(std::string_view run) {
    const LetterTable& table = splitter_.letters_;
    const Metaspace& metaspace = splitter_.metaspace_;
    Letter* const letters = room_.lattice.letters();
    const auto first = static_cast<int32_t>(run.data() - runs_.text().data());
    const int32_t capacity = capacity_;
    int32_t end = size_;
    if (end == capacity) return size_;
    const auto note_place = [&](size_t pos, size_t size) {
      if (kOrigins)
        room_.places[end] = Place::Of(first + pos, first + pos + size);
      ++end;
    };
    size_t pos = run[0] == ' ' ? 1 : 0;
    if (pos == run.size()) return size_;
    if (pos > 0 || metaspace.prefix == Metaspace::Prefix::kAlways) {
      letters[end] = table.mark();
      note_place(0, kOrigins ? utf8::Decode(run, 0).size : 0);
    }
    for (uint8_t leads = LetterTable::kUnusual; pos < run.size();) {
      const auto [code, size] = utf8::Decode(run, pos);
      const Letter letter = table[code];
      if ((letter.follows & leads) == 0 && end < capacity) [[likely]] {
        letters[end] = letter;
        leads = letter.leads;
        note_place(pos, size);
      } else {
        size_t count =
            table.Expand(code, leads, {letters + end, letters + capacity});
        if (count == 0) return size_;
        leads = letters[end].leads;
        for (; count > 0; --count) note_place(pos, size);
      }
      pos += size;
    }
    letters[size_].bit = 0;  // No piece goes on into a word.
    return end;
  }

  [[gnu::noinline]] void Settle() {
    const std::span<const Lattice::Piece> path =
        room_.lattice.BestPath(splitter_.trie_, size_);
    if (!path.empty() && path.size() <= static_cast<size_t>(runs_.room())) {
      const Lattice::Piece* piece = path.data();
      int32_t begin = 0;
      for (const Room::Word word : std::span(room_.words).first(word_count_)) {
        piece = SettleWord(word, begin, piece);
        begin = word.end;
      }
    }
    size_ = 0;
    word_count_ = 0;
  }

  // Takes the word's pieces from `piece` on, and returns their end.
  const Lattice::Piece* SettleWord(Room::Word word, int32_t begin,
                                   const Lattice::Piece* piece) {
    const int32_t unknown_id = splitter_.pieces_.unknown_id;
    const int32_t slow_id = splitter_.pieces_.falls_back_to_bytes
                                ? Rank::kUnknownLetter
                                : unknown_id;
    int32_t* const ids = runs_.ids();
    int32_t* const places = runs_.places();
    int32_t count = 0;
    int32_t place = 0;
    bool is_slow = false;
    for (bool was_unknown = false; begin < word.end; begin = piece++->end) {
      const bool is_unknown = piece->id == Rank::kUnknownLetter;
      const bool fuses = is_unknown && was_unknown;
      is_slow |= (piece->id == unknown_id) | (piece->id == slow_id);
      count -= static_cast<int32_t>(fuses);
      ids[count] = is_unknown ? unknown_id : piece->id;
      if (kOrigins) {
        place = Place::Of(Place::Begin(fuses ? place : room_.places[begin]),
                          Place::End(room_.places[piece->end - 1]));
        places[count] = place;
      }
      ++count;
      was_unknown = is_unknown;
    }
    if (kOrigins) places[0] |= Place::kStartsWord;
    if (!is_slow) runs_.Settle(word.run, count);
    return piece;
  }

  const QuickSplitter& splitter_;
  FreshRuns& runs_;
  Room& room_ = Room::OfThisThread();
  const int32_t capacity_;
  int32_t size_ = 0;  // In letters.
  int32_t word_count_ = 0;
};

QuickSplitter::QuickSplitter(const PieceTable& pieces, const Spacing& spacing,
                             const Metaspace& metaspace)
    : pieces_(pieces),
      metaspace_(metaspace),
      trie_(pieces),
      letters_(spacing, pieces.alphabet) {}

void QuickSplitter::Split(FreshRuns& runs) const {
  if (runs.with_origins()) {
    Batch<true>(*this, runs).SplitAll();
  } else {
    Batch<false>(*this, runs).SplitAll();
  }
}

}  // namespace bertprep
