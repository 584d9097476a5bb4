#ifndef BERTPREP_CC_CORE_ROWS_WINDOWS_H_
#define BERTPREP_CC_CORE_ROWS_WINDOWS_H_

// Rows for fine-tuning. Their number and width are known only once the texts
// are read, and each token can say where it came from.
//
//   const Windows windows(compiled, segments, options, threads);
//   const size_t width = windows.Width(buckets, 8);
//   ... allocate windows.ValueCount(width) values for each output ...
//   windows.Write(width, inputs, extras);

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cc/core/base/buffer.h"
#include "cc/core/base/threads.h"
#include "cc/core/base/utf8.h"
#include "cc/core/rows/row_builder.h"
#include "cc/core/tokenizer/compiled_vocab.h"

namespace bertprep {

// How much is kept of each segment that stands in every window, or that
// would stay whole under kOnlyFirst or kOnlySecond.
struct QueryCut {
  size_t length;
  bool only_to_fit;  // It is cut only where it would otherwise be refused.
};

struct WindowOptions {
  RowOptions rows;
  // One segment goes on in more rows, which share so many pieces: the first
  // under kOnlyFirst, and otherwise the last. The others stay whole.
  std::optional<size_t> stride = std::nullopt;
  // With a stride: an example's text beyond so many rows is lost.
  std::optional<size_t> max_windows = std::nullopt;
  std::optional<QueryCut> query_cut = std::nullopt;
  // It is tokenized together with the first segment, and begins every window of
  // that. Its pieces have no offsets, word id or sequence id.
  std::string prefix = {};
  // Whether a model that keeps spaces finds one before each split word.
  bool spaces_words = true;
  bool with_special_tokens = true;
  bool with_offsets = false;
  bool counts_characters = false;  // Otherwise offsets count bytes.
  bool with_word_ids = false;
  bool with_sequence_ids = false;
  bool with_truncated = false;
};

// Beside the ids; empty unless the options ask for it. Where there is no text
// they have -1, and the offsets, of which each token has two, have zeros.
template <typename T>
struct Extras {
  std::span<T> offsets;
  std::span<T> word_ids;
  std::span<T> sequence_ids;
};

inline size_t RoundUp(size_t size, size_t multiple) {
  return (size + multiple - 1) / multiple * multiple;
}

class Windows {
 public:
  // Refuses an example of which no row can be made.
  Windows(const CompiledVocab& compiled, TextBatch segments,
          const WindowOptions& options, size_t threads = 1);

  // For each row.
  std::span<const int64_t> examples() const { return examples_; }
  std::span<const int64_t> lengths() const { return lengths_; }
  // If it was asked for: 1 where the row's example has lost text.
  std::span<const int64_t> truncated() const { return truncated_; }

  // The first of `buckets` that holds the longest row, or else that row's
  // length, rounded up to a multiple of `step`.
  size_t Width(std::span<const int64_t> buckets, size_t step) const;

  // The rows lie end to end, and each that is shorter is padded to `width`.
  size_t ValueCount(size_t width) const;
  template <typename T>
  void Write(size_t width, ModelInputs<T> inputs, Extras<T> extras) const;

 private:
  struct Place {
    uint32_t begin;
    uint32_t end;
    int32_t word;
  };

  struct Range {
    size_t begin;
    size_t size;
  };

  // Those of one part of the examples.
  struct Rows {
    Buffer<int32_t> ids;
    Buffer<Place> places;         // Beside the ids, if `with_places_`.
    std::vector<Range> ranges;    // Of the ids, for each segment of each row.
    std::vector<Range> prefixes;  // For each row, if the options have one.
    std::vector<int64_t> examples;
    std::vector<int64_t> lengths;
    std::vector<int64_t> truncated;
  };

  // One segment of an example.
  struct Texts {
    Words given;
    Words read;  // With what PrefixedTexts has put before them.
    bool is_split;
  };

  Rows Read(const CompiledVocab& compiled, TextBatch given, TextBatch read,
            Part part) const;
  size_t PrefixCount(const SegmentStart& segment, bool is_split) const;
  void AddPlaces(const SegmentStart& segment, size_t prefix_count, size_t count,
                 const Texts& texts, utf8::CharacterCounter& counter,
                 Rows& out) const;
  bool Cut(size_t example, std::span<Range> ranges, size_t prefix_count,
           size_t budget) const;
  void CutQueries(std::span<int64_t> sizes, size_t cut, int64_t repeated,
                  size_t budget) const;
  void AddRows(size_t example, std::span<Range> ranges, size_t prefix_count,
               size_t budget, Rows& out) const;
  template <typename T>
  void WriteRows(const Rows& rows, size_t first, size_t width,
                 ModelInputs<T> inputs, Extras<T> extras) const;

  const VocabOptions& special_;
  const WindowOptions options_;
  const bool with_places_;
  const size_t segment_count_;
  const size_t special_count_;
  const Division division_;
  std::vector<Rows> parts_;
  std::vector<int64_t> examples_;
  std::vector<int64_t> lengths_;
  std::vector<int64_t> truncated_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_ROWS_WINDOWS_H_
