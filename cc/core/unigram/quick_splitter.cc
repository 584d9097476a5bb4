#include "cc/core/unigram/quick_splitter.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "cc/core/base/utf8.h"
#include "cc/core/passes/window.h"
#include "cc/core/unigram/lattice.h"
#include "cc/core/vocab/spelling.h"

namespace bertprep {

// A thread's room for the runs that are split together.
struct QuickSplitter::Room {
  struct Run {
    int32_t index;
    int32_t end;  // Among the letters.
  };

  static Room& OfThisThread() {
    thread_local const auto kRoom = std::make_unique<Room>();
    return *kRoom;
  }

  Lattice lattice;
  std::array<Run, Lattice::kCapacity> runs;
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
      room_.runs[run_count_++] = {run, end};
      size_ = end;
    }
    Settle();
  }

 private:
  using Place = Window::Place;

  // How far a run has been read.
  struct Cursor {
    size_t pos;
    int32_t end;  // Of its letters.
    uint8_t leads = LetterTable::kUnusual;
    size_t word_pos = pos;  // Where the last word's own characters begin.
  };

  // Writes the letters of a run after the first `size_`, and returns their end,
  // which is `size_` if the run must take the slow path.
  int32_t Read(std::string_view run) {
    const LetterTable& table = splitter_.letters_;
    const int32_t capacity = capacity_;
    Cursor at = {.pos = run[0] == ' ' ? 1U : 0U, .end = size_};
    if (at.end == capacity || at.pos == run.size()) return size_;
    if (at.pos > 0 ||
        splitter_.metaspace_.prefix == Metaspace::Prefix::kAlways) {
      Put(table.mark(), kOrigins ? PlaceOf(run, 0) : 0, at);
    }
    while (at.pos < run.size()) {
      const auto [code, size] = utf8::Decode(run, at.pos);
      const Letter letter = table[code];
      if ((letter.follows & at.leads) == 0 && at.end < capacity) [[likely]] {
        Put(letter, PlaceOf(run, at.pos, size), at);
      } else if (const std::optional<Cursor> next = ReadUnusual(run, at)) {
        at = *next;
      } else {
        return size_;
      }
      at.pos += size;
    }
    room_.lattice.letters()[size_].bit = 0;  // No piece goes on into a word.
    if (kOrigins) room_.places[size_] |= Place::kStartsWord;
    return at.end;
  }

  // Reads a character that gives several letters, or that parts two words.
  [[gnu::noinline]] std::optional<Cursor> ReadUnusual(std::string_view run,
                                                      Cursor at) {
    const LetterTable& table = splitter_.letters_;
    const auto [code, size] = utf8::Decode(run, at.pos);
    const std::span<Letter> free(room_.lattice.letters() + at.end,
                                 capacity_ - at.end);
    if (const size_t count = table.Expand(code, at.leads, free); count > 0) {
      for (const Letter letter : free.first(count))
        Put(letter, PlaceOf(run, at.pos), at);
      return at;
    }
    const std::optional<Letter> mark = table.MarkFor(code, at.leads);
    if (!mark || !splitter_.reads_inner_spaces_ || free.empty() ||
        at.pos == at.word_pos || at.pos + size == run.size()) {
      return std::nullopt;
    }
    at.word_pos = at.pos + size;
    // Where the space is dropped, the mark comes from the word after it.
    const size_t source =
        splitter_.metaspace_.drops_white_space ? at.word_pos : at.pos;
    Put(*mark, PlaceOf(run, source) | Place::kStartsWord, at);
    return at;
  }

  void Put(Letter letter, int32_t place, Cursor& at) {
    if (kOrigins) room_.places[at.end] = place;
    room_.lattice.letters()[at.end++] = letter;
    at.leads = letter.leads;
  }

  int32_t PlaceOf(std::string_view run, size_t pos, uint32_t size) const {
    const auto begin = static_cast<int32_t>(&run[pos] - runs_.text().data());
    return Place::Of(begin, begin + static_cast<int32_t>(size));
  }
  int32_t PlaceOf(std::string_view run, size_t pos) const {
    return PlaceOf(run, pos, utf8::Decode(run, pos).size);
  }

  [[gnu::noinline]] void Settle() {
    const std::span<const Lattice::Piece> path =
        room_.lattice.BestPath(splitter_.trie_, size_);
    if (!path.empty() && path.size() <= static_cast<size_t>(runs_.room())) {
      const Lattice::Piece* piece = path.data();
      int32_t begin = 0;
      for (const Room::Run run : std::span(room_.runs).first(run_count_)) {
        piece = SettleRun(run, begin, piece);
        begin = run.end;
      }
    }
    size_ = 0;
    run_count_ = 0;
  }

  // Takes the run's pieces from `piece` on, and returns their end.
  const Lattice::Piece* SettleRun(Room::Run run, int32_t begin,
                                  const Lattice::Piece* piece) {
    const int32_t unknown_id = splitter_.pieces_.unknown_id;
    // The slow path spells out the unknown piece as typed, and fallback bytes.
    const int32_t slow_id = splitter_.pieces_.falls_back_to_bytes
                                ? Rank::kUnknownLetter
                                : unknown_id;
    int32_t* const ids = runs_.ids();
    int32_t* const places = runs_.places();
    int32_t count = 0;
    int32_t place = 0;
    bool is_slow = false;
    for (bool was_unknown = false; begin < run.end; begin = piece++->end) {
      const bool is_unknown = piece->id == Rank::kUnknownLetter;
      const bool fuses = is_unknown && was_unknown;
      is_slow |= piece->id == unknown_id;
      is_slow |= piece->id == slow_id;
      count -= static_cast<int32_t>(fuses);
      ids[count] = is_unknown ? unknown_id : piece->id;
      if (kOrigins) {
        constexpr int32_t kEndBits = ~int32_t{0} << Place::kEndShift;
        place = ((fuses ? place : room_.places[begin]) & ~kEndBits) |
                (room_.places[piece->end - 1] & kEndBits);
        places[count] = place;
      }
      ++count;
      was_unknown = is_unknown;
    }
    if (!is_slow) runs_.Settle(run.index, count);
    return piece;
  }

  const QuickSplitter& splitter_;
  FreshRuns& runs_;
  Room& room_ = Room::OfThisThread();
  const int32_t capacity_;
  int32_t size_ = 0;  // In letters.
  int32_t run_count_ = 0;
};

QuickSplitter::QuickSplitter(const PieceTable& pieces, const Spacing& spacing,
                             const Metaspace& metaspace)
    : pieces_(pieces),
      metaspace_(metaspace),
      // An unknown mark would be fused with the end of the word before it.
      reads_inner_spaces_(pieces.Find(kSpaceMark) != kNoId &&
                          (metaspace.prefix == Metaspace::Prefix::kAlways ||
                           !metaspace.drops_white_space)),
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
