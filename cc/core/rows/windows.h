#ifndef BERTPREP_CC_CORE_ROWS_WINDOWS_H_
#define BERTPREP_CC_CORE_ROWS_WINDOWS_H_

// Rows for fine-tuning. Their number and width are known only once the texts
// are read, and each token can say where it came from.
//
//   const Windows windows(compiled, segments, options);
//   const size_t width = RoundUp(windows.longest(), 8);
//   ... allocate windows.ValueCount(width) values for each output ...
//   windows.Write(width, inputs, extras);

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "cc/core/base/buffer.h"
#include "cc/core/base/threads.h"
#include "cc/core/base/utf8.h"
#include "cc/core/rows/row_builder.h"
#include "cc/core/tokenizer/compiled_vocab.h"

namespace bertprep {

// How much is kept of each segment that stands in every window.
struct QueryCut {
  size_t length;
  bool only_to_fit;  // It is cut only where it would otherwise be refused.
};

struct WindowOptions {
  RowOptions rows;
  // One segment goes on in more rows, which share so many pieces: the first
  // under kOnlyFirst, and otherwise the last. The others stay whole.
  std::optional<size_t> stride = std::nullopt;
  bool with_origins = false;       // Needed for offsets and word ids.
  bool counts_characters = false;  // Otherwise offsets count bytes.
  bool with_special_tokens = true;
  size_t threads = 1;
  std::optional<QueryCut> query_cut = std::nullopt;  // With a stride.
  bool with_truncated = false;
};

// Beside the ids. Any may be empty. Where there is no text they have -1, and
// the offsets, of which each token has two, have zeros.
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
          const WindowOptions& options);

  // For each row.
  std::span<const int64_t> examples() const { return examples_; }
  std::span<const int64_t> lengths() const { return lengths_; }
  // If it was asked for: 1 where the row's example has lost text.
  std::span<const int64_t> truncated() const { return truncated_; }

  size_t longest() const;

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
    Buffer<Place> places;       // Beside the ids, with origins.
    std::vector<Range> ranges;  // Of the ids, for each segment of each row.
    std::vector<int64_t> examples;
    std::vector<int64_t> lengths;
    std::vector<int64_t> truncated;
  };

  Rows Read(const CompiledVocab& compiled, TextBatch segments, Part part) const;
  void AddPlaces(const SegmentStart& segment, size_t count, Words words,
                 bool is_split, utf8::CharacterCounter& counter,
                 Rows& out) const;
  bool Cut(size_t example, std::span<Range> ranges, size_t budget) const;
  void CutQueries(std::span<int64_t> sizes, size_t budget) const;
  void AddRows(size_t example, std::span<Range> ranges, size_t budget,
               Rows& out) const;
  template <typename T>
  void WriteRows(const Rows& rows, size_t first, size_t width,
                 ModelInputs<T> inputs, Extras<T> extras) const;

  const VocabOptions& special_;
  const WindowOptions options_;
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
