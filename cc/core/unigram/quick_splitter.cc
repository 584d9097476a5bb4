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

// A thread's scratch arrays for the runs (roughly words) that are split
// together.
struct QuickSplitter::Scratch {
  struct Run {
    int32_t index;
    int32_t end;  // The index after the run's last letter in the lattice.
  };

  static Scratch& OfThisThread() {
    thread_local const auto kScratch = std::make_unique<Scratch>();
    return *kScratch;
  }

  Lattice lattice;
  std::array<Run, Lattice::kCapacity> runs;
  // The PackedExtent of each letter.
  std::array<int32_t, Lattice::kCapacity> extents;
};

// Collects the letters of runs (roughly words) in the lattice, and splits them
// all whenever the lattice is nearly full.
template <bool kOrigins>
class QuickSplitter::Batch {
 public:
  Batch(const QuickSplitter& splitter, FreshRuns& runs)
      : splitter_(splitter),
        runs_(runs),
        capacity_(std::min<int64_t>(Lattice::kCapacity,
                                    splitter.trie_.max_letters())) {}

  void SplitAll() {
    // Split at this many letters, below the lattice's capacity, so that there
    // is still room if normalization expands the last run.
    constexpr size_t kUsualSize = 1536;
    for (int32_t run = 0; run < runs_.size(); ++run) {
      const std::string_view bytes = runs_[run];
      if (size_ + bytes.size() > kUsualSize) Settle();
      const int32_t end = Read(bytes);
      if (end == size_) continue;
      scratch_.runs[run_count_++] = {run, end};
      size_ = end;
    }
    Settle();
  }

 private:
  using PackedExtent = Window::PackedExtent;

  // The state of reading one run (roughly a word) into the lattice.
  struct Cursor {
    size_t pos;
    // The index in the lattice after the run's last letter so far.
    int32_t end;
    uint8_t leads = LetterTable::kUnusual;
    // The offset in the run at which the current word begins, after its space.
    size_t word_pos = pos;
  };

  // Appends the letters of the word `run` to the `size_` letters in the
  // lattice, and returns the new end. Returns `size_` if the run needs the slow
  // path.
  int32_t Read(std::string_view run) {
    const LetterTable& table = splitter_.letters_;
    const int32_t capacity = capacity_;
    Cursor at = {.pos = run[0] == ' ' ? 1U : 0U, .end = size_};
    if (at.end == capacity || at.pos == run.size()) return size_;
    if (at.pos > 0 ||
        splitter_.metaspace_.prefix == Metaspace::Prefix::kAlways) {
      Put(table.mark(), kOrigins ? ExtentAt(run, 0) : 0, at);
    }
    while (at.pos < run.size()) {
      const auto [code, size] = utf8::Decode(run, at.pos);
      const Letter letter = table[code];
      if ((letter.follows & at.leads) == 0 && at.end < capacity) [[likely]] {
        Put(letter, ExtentAt(run, at.pos, size), at);
      } else if (const std::optional<Cursor> next = ReadUnusual(run, at)) {
        at = *next;
      } else {
        return size_;
      }
      at.pos += size;
    }
    // Clear the first letter's bit, so that no piece extends into this run from
    // the previous one.
    scratch_.lattice.letters()[size_].bit = 0;
    if (kOrigins) scratch_.extents[size_] |= PackedExtent::kStartsWord;
    return at.end;
  }

  // Reads a character that normalizes to several letters, or to a space between
  // two words. Returns nullopt if `run` needs the slow path.
  [[gnu::noinline]] std::optional<Cursor> ReadUnusual(std::string_view run,
                                                      Cursor at) {
    const LetterTable& table = splitter_.letters_;
    const auto [code, size] = utf8::Decode(run, at.pos);
    const std::span<Letter> free(scratch_.lattice.letters() + at.end,
                                 capacity_ - at.end);
    if (const size_t count = table.Expand(code, at.leads, free); count > 0) {
      for (const Letter letter : free.first(count))
        Put(letter, ExtentAt(run, at.pos), at);
      return at;
    }
    const std::optional<Letter> mark = table.MarkFor(code, at.leads);
    if (!mark || !splitter_.reads_inner_spaces_ || free.empty() ||
        at.pos == at.word_pos || at.pos + size == run.size()) {
      return std::nullopt;
    }
    at.word_pos = at.pos + size;
    // If white space is dropped, the "▁" takes its extent from the first
    // character of the next word, and not from the space.
    const size_t source =
        splitter_.metaspace_.drops_white_space ? at.word_pos : at.pos;
    Put(*mark, ExtentAt(run, source) | PackedExtent::kStartsWord, at);
    return at;
  }

  void Put(Letter letter, int32_t extent, Cursor& at) {
    if (kOrigins) scratch_.extents[at.end] = extent;
    scratch_.lattice.letters()[at.end++] = letter;
    at.leads = letter.leads;
  }

  int32_t ExtentAt(std::string_view run, size_t pos, uint32_t size) const {
    const auto begin = static_cast<int32_t>(&run[pos] - runs_.text().data());
    return PackedExtent::Of(begin, begin + static_cast<int32_t>(size));
  }
  int32_t ExtentAt(std::string_view run, size_t pos) const {
    return ExtentAt(run, pos, utf8::Decode(run, pos).size);
  }

  [[gnu::noinline]] void Settle() {
    const std::span<const Lattice::Piece> path =
        scratch_.lattice.BestPath(splitter_.trie_, size_);
    if (!path.empty() && path.size() <= static_cast<size_t>(runs_.room())) {
      const Lattice::Piece* piece = path.data();
      int32_t begin = 0;
      for (const Scratch::Run run :
           std::span(scratch_.runs).first(run_count_)) {
        piece = SettleRun(run, begin, piece);
        begin = run.end;
      }
    }
    size_ = 0;
    run_count_ = 0;
  }

  // Copies the pieces of one word, which start at `piece` and at letter
  // `begin`, to the window, fusing consecutive unknown letters. Returns the
  // next word's first piece.
  const Lattice::Piece* SettleRun(Scratch::Run run, int32_t begin,
                                  const Lattice::Piece* piece) {
    const int32_t unknown_id = splitter_.pieces_.unknown_id;
    // Two cases are left to the slow path: the unknown token's own text in the
    // input, and an unknown letter in a model that falls back to bytes.
    const int32_t slow_id = splitter_.pieces_.falls_back_to_bytes
                                ? ScoredPiece::kUnknownLetter
                                : unknown_id;
    int32_t* const ids = runs_.ids();
    int32_t* const extents = runs_.extents();
    int32_t count = 0;
    int32_t extent = 0;
    bool is_slow = false;
    for (bool was_unknown = false; begin < run.end; begin = piece++->end) {
      const bool is_unknown = piece->id == ScoredPiece::kUnknownLetter;
      const bool fuses = is_unknown && was_unknown;
      is_slow |= piece->id == unknown_id;
      is_slow |= piece->id == slow_id;
      count -= static_cast<int32_t>(fuses);
      ids[count] = is_unknown ? unknown_id : piece->id;
      if (kOrigins) {
        constexpr int32_t kEndBits = ~int32_t{0} << PackedExtent::kEndShift;
        extent = ((fuses ? extent : scratch_.extents[begin]) & ~kEndBits) |
                 (scratch_.extents[piece->end - 1] & kEndBits);
        extents[count] = extent;
      }
      ++count;
      was_unknown = is_unknown;
    }
    if (!is_slow) runs_.Settle(run.index, count);
    return piece;
  }

  const QuickSplitter& splitter_;
  FreshRuns& runs_;
  Scratch& scratch_ = Scratch::OfThisThread();
  const int32_t capacity_;
  int32_t size_ = 0;  // How many letters the lattice holds.
  int32_t run_count_ = 0;
};

QuickSplitter::QuickSplitter(const PieceTable& pieces, const Spacing& spacing,
                             const Metaspace& metaspace)
    : pieces_(pieces),
      metaspace_(metaspace),
      // If "▁" were unknown, it would be fused with an unknown letter at the
      // end of the previous word.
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
