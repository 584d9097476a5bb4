#ifndef BERTPREP_CC_CORE_PASSES_WINDOW_H_
#define BERTPREP_CC_CORE_PASSES_WINDOW_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "cc/core/passes/split_cache.h"
#include "cc/core/text/pieces.h"
#include "cc/core/vocab/vocab.h"

namespace bertprep {

// An added token that was found in a text as it was typed.
struct TypedToken {
  int32_t id = kNoId;
  Extent extent = {};
};

// Excerpts laid end to end, and all that the passes find out about them. The
// scan cuts them into runs, as the model's RunRules say.
struct Window {
  static constexpr int32_t kCapacity = 8192;  // In bytes.
  static constexpr int32_t kChunkSize = 64;   // What the scan takes at once.
  static constexpr size_t kMaxExcerpts = 1024;
  // A pass may read and write this many items past the last that counts.
  static constexpr size_t kSlack = size_t{3} * kChunkSize;
  // Each run that is decoded gains a byte to end it.
  static constexpr size_t kMaxFresh = size_t{2} * kCapacity;
  // The cache gives two pieces a byte at most, and WordPiece no more.
  static constexpr size_t kMaxPieces = size_t{3} * kCapacity;

  template <typename T, size_t kSize = kCapacity>
  struct alignas(64) Array : std::array<T, kSize + kSlack> {};

  // A part of a text that can be tokenized without the rest.
  struct Excerpt {
    std::string_view text;  // All of it.
    Extent range;
    TypedToken typed;  // The one that follows it, if one does.
    Edges edges;
    bool is_searched;    // For typed tokens.
    bool has_prefix;     // In the window, a space was put before it.
    bool is_start_hard;  // Its first run is hard, whatever that run is.
    int32_t end_place;   // In the window.
    int32_t end_run;     // One past its last run, from the scan.
    int64_t* row_end;    // Is told where its pieces end.

    size_t size() const { return range.end - range.begin; }
    // Added to a place in the window, gives the position in the text.
    uint32_t shift() const { return range.end - end_place; }
  };

  // Bytes of `fresh_text` in one integer, and whether a word starts with them.
  struct Place {
    static constexpr int kEndShift = 16;
    static constexpr int32_t kBeginMask = 0x7FFF;
    static constexpr int32_t kStartsWord = 0x8000;
    static_assert(kMaxFresh + kSlack <= kBeginMask);

    static int32_t Of(int32_t begin, int32_t end) {
      return end << kEndShift | begin;
    }
    static int32_t Begin(int32_t place) { return place & kBeginMask; }
    static int32_t End(int32_t place) { return place >> kEndShift; }
    static Origin OriginOf(int32_t place, uint32_t shift) {
      return {{Begin(place) + shift, End(place) + shift},
              (place & kStartsWord) != 0};
    }
  };

  // What is known of a run that the table of words lacks.
  struct Miss {
    int16_t size;      // In bytes.
    int16_t count;     // Of its pieces.
    int32_t first;     // Among `piece_ids`.
    int32_t shift;     // From the places of its pieces to those in `text`.
    uint16_t home;     // In the cache.
    bool is_hard;      // It needs the slow path, and the text around it.
    bool is_fleeting;  // Its pieces hold only here, so it is not remembered.
  };

  // How far the merge has come.
  struct Cursor {
    int32_t run = 0;   // The next one.
    int32_t miss = 0;  // The first from that run on.
  };

  // Made on first use, and shared by all of a thread's tokenizers.
  static Window& OfThisThread();

  // The size of a run, without the NULs that follow it.
  int32_t SizeOf(int32_t run) const {
    int32_t end = starts[run + 1];
    end -= static_cast<int32_t>(text[end - 1] == 0);  // Seldom more than one.
    while (text[end - 1] == 0) [[unlikely]] {
      --end;
    }
    return end - starts[run];
  }

  bool with_origins;
  bool adds_prefix;  // Each segment is taken to begin with a space.
  int32_t size;
  size_t excerpt_count;
  std::array<Excerpt, kMaxExcerpts> excerpts;
  // The rules' separator follows each excerpt. After the scan, NULs lie between
  // the runs and nowhere else: a NUL of the text is 0xFF, which UTF-8 never
  // has.
  Array<char> text;

  // From the scan.
  int32_t run_count;
  Array<int32_t> starts;  // Of each run, and then `size`.
  // Only `with_origins`. The merge makes each a Place in `text`.
  Array<int32_t> ends;

  // From the probe.
  Array<int32_t> ids;  // Of each run that is not missed.
  int32_t miss_count;
  Array<int32_t> missed_runs;  // In order, and then `run_count`.

  // From the cache. The misses that it lacks too are fresh.
  Array<Miss> misses;
  int32_t fresh_count;
  Array<int32_t> fresh_misses;
  int32_t fresh_size;
  Array<char, kMaxFresh> fresh_text;  // Their bytes, each ended by a NUL.

  // The pieces of all misses: first those from the cache, then the model's.
  int32_t piece_count;
  Array<int32_t, kMaxPieces> piece_ids;
  Array<int32_t, kMaxPieces> piece_places;  // Only `with_origins`.

  // The merge's own: the places of one excerpt's pieces, in `text`.
  Array<int32_t, kCapacity + kMaxPieces> merged_places;

  SplitCache cache;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_PASSES_WINDOW_H_
