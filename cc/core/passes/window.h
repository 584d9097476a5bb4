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

// An added token, such as "[MASK]", that was matched in the raw text before
// normalization.
struct TypedToken {
  int32_t id = kNoId;
  Extent extent = {};
};

// A thread's working set: up to 8 KiB of text from one or more inputs, laid end
// to end, and all that the passes compute about it. The scan cuts the text into
// runs, which are roughly words, by the model's RunRules.
struct Window {
  // The most bytes of text in a window.
  static constexpr int32_t kCapacity = 8192;
  // The bytes that the scan handles in one iteration.
  static constexpr int32_t kChunkSize = 64;
  static constexpr size_t kMaxExcerpts = 1024;
  // Every array has this many spare items at its end, since vector loads and
  // stores reach past the last real item.
  static constexpr size_t kSlack = size_t{3} * kChunkSize;
  // The capacity of `fresh_text`, the uncached words. At worst each has one
  // byte, and a NUL follows it.
  static constexpr size_t kMaxFresh = size_t{2} * kCapacity;
  // The capacity of `piece_ids`. The cache and WordPiece give at most two
  // pieces for each byte; the other models check the space that is left.
  static constexpr size_t kMaxPieces = size_t{3} * kCapacity;

  template <typename T, size_t kSize = kCapacity>
  struct alignas(64) Array : std::array<T, kSize + kSlack> {};

  // A range of an input text that can be tokenized without the rest.
  struct Excerpt {
    std::string_view text;  // The whole input text, which `range` indexes.
    Extent range;
    // The added token, matched in the raw text, that directly follows the
    // range, if there is one.
    TypedToken typed;
    Edges edges;
    // Whether the range has been searched for the added tokens that are matched
    // in raw text.
    bool is_searched;
    // Whether a space was inserted before the excerpt in the window.
    bool has_prefix;
    // Whether the excerpt's first run (roughly a word) needs the slow path,
    // even if the word table has it.
    bool is_start_hard;
    // The offset in the window's text at which the excerpt ends.
    int32_t end_offset;
    // One past the index of the excerpt's last run (roughly a word). The scan
    // sets it.
    int32_t end_run;
    // Where to store how many pieces the output has once this excerpt's are
    // appended.
    int64_t* row_end;

    size_t size() const { return range.end - range.begin; }
    // What to add to an offset in the window to get the offset in `text`.
    uint32_t shift() const { return range.end - end_offset; }
  };

  // Packs a piece's byte range in the window, and a flag for whether the piece
  // starts a word, into one int32 that fits a vector lane.
  struct PackedExtent {
    static constexpr int kEndShift = 16;
    static constexpr int32_t kBeginMask = 0x7FFF;
    static constexpr int32_t kStartsWord = 0x8000;
    static_assert(kMaxFresh + kSlack <= kBeginMask);

    static int32_t Of(int32_t begin, int32_t end) {
      return end << kEndShift | begin;
    }
    static int32_t Begin(int32_t extent) { return extent & kBeginMask; }
    static int32_t End(int32_t extent) { return extent >> kEndShift; }
    static Origin OriginOf(int32_t extent, uint32_t shift) {
      return {{Begin(extent) + shift, End(extent) + shift},
              (extent & kStartsWord) != 0};
    }
  };

  // A run (roughly a word) that the word table lacks, and the pieces found for
  // it so far.
  struct Miss {
    int16_t size;   // The run's length in bytes.
    int16_t count;  // How many pieces the run has.
    int32_t first;  // The index of the run's first piece in `piece_ids`.
    // What to add to the extents of the run's pieces to get offsets in `text`.
    int32_t shift;
    uint16_t cache_index;  // The cache entry that the run hashes to.
    // Whether the run needs the slow path, which also reads the text around the
    // run.
    bool is_hard;
    // Whether the run's pieces depend on this context, and so must not be
    // cached.
    bool is_uncacheable;
  };

  // The merge pass's position among the window's runs (roughly words).
  struct Cursor {
    int32_t run = 0;  // The index of the next run to output.
    // The index in `misses` of the first run from `run` on that the word table
    // lacks.
    int32_t miss = 0;
  };

  // Returns the calling thread's window, which is allocated on first use and
  // shared by all of the thread's tokenizers.
  static Window& OfThisThread();

  // Returns the length in bytes of the word at index `run`, without the NULs
  // that follow it.
  int32_t SizeOf(int32_t run) const {
    int32_t end = starts[run + 1];
    // Most runs are followed by one NUL at most, so drop that without a branch.
    end -= static_cast<int32_t>(text[end - 1] == 0);
    while (text[end - 1] == 0) [[unlikely]] {
      --end;
    }
    return end - starts[run];
  }

  bool with_origins;
  // Whether a space is implied at the start of each text and after each added
  // token (`add_prefix_space`).
  bool adds_prefix;
  int32_t size;
  size_t excerpt_count;
  std::array<Excerpt, kMaxExcerpts> excerpts;
  // The excerpts, each followed by RunRules::separator(). After the scan, NULs
  // lie between runs (roughly words) and nowhere else: a NUL of the input has
  // become 0xFF, which valid UTF-8 never contains.
  Array<char> text;

  // The output of the scan pass: the runs, which are roughly words.
  int32_t run_count;
  // Each run's offset in `text`, followed by `size` as a sentinel.
  Array<int32_t> starts;
  // Each run's end offset in `text`, filled only if `with_origins`. The merge
  // pass turns each into a PackedExtent.
  Array<int32_t> ends;

  // The output of the probe pass, which looks runs up in the word table.
  // Each run's token id, which is garbage if the word table lacks the run.
  Array<int32_t> ids;
  int32_t miss_count;
  // The indexes of the runs that the word table lacks (the misses), ascending,
  // and then `run_count`.
  Array<int32_t> missed_runs;

  // The output of the recall pass, which looks the missed runs up in the cache.
  // A miss that the cache lacks too is called fresh.
  Array<Miss> misses;
  int32_t fresh_count;
  // The index in `misses` of each run that neither the word table nor the cache
  // has.
  Array<int32_t> fresh_misses;
  int32_t fresh_size;
  // The bytes of the uncached (fresh) runs, each followed by a NUL.
  Array<char, kMaxFresh> fresh_text;

  // The pieces of all the runs that the word table lacks: first those from the
  // cache, and then those that the model split.
  int32_t piece_count;
  Array<int32_t, kMaxPieces> piece_ids;
  // The PackedExtent of each of `piece_ids`, filled if `with_origins`.
  Array<int32_t, kMaxPieces> piece_extents;

  // Scratch for the merge pass: the PackedExtent in `text` of each piece of one
  // excerpt.
  Array<int32_t, kCapacity + kMaxPieces> merged_extents;

  SplitCache cache;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_PASSES_WINDOW_H_
