#ifndef BERTPREP_CC_CORE_ROWS_ROW_BUILDER_H_
#define BERTPREP_CC_CORE_ROWS_ROW_BUILDER_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "cc/core/backends/backend_choice.h"
#include "cc/core/base/threads.h"
#include "cc/core/rows/start_reader.h"
#include "cc/core/rows/trim.h"
#include "cc/core/tokenizer/compiled_vocab.h"

namespace bertprep {

struct RowOptions {
  int64_t max_seq_length = 128;
  TrimStrategy trim = TrimStrategy::kRoundRobin;
  // Whether the text is already split into words by spaces, as segmented
  // Chinese is. An id that continues a word then carries the flag kJoinsWord,
  // which whole-word masking reads and clears.
  bool is_segmented = false;

  // Refuses a `max_seq_length` that is over the limit, or too short for the
  // special tokens of `segment_count` segments.
  void Check(size_t segment_count, const RowTemplate& row_template = {}) const;
};

// The output buffers for one row of `max_seq_length` values, or for several
// rows end to end.
template <typename T>
struct ModelInputs {
  std::span<T> ids;
  std::span<T> mask;
  std::span<T> segment_ids;
};

// Refuses a vocabulary that lacks [UNK], [CLS] or [SEP].
void CheckRowTokens(const VocabOptions& special);

// Fills `row` with `[CLS] a [SEP] b [SEP]`, which must fit, and padding.
// Returns its unpadded length.
template <typename T>
size_t WriteRow(std::span<const std::span<const int32_t>> segments,
                const VocabOptions& special, ModelInputs<T> row,
                bool with_special_tokens = true) {
  const RowBackend& backend = ActiveBackend().rows;
  // Writing a whole row is faster than writing a part whose size varies.
  backend.FillRange<T>(0, row.ids.size(),
                       special.pad_id == kNoId ? 0 : special.pad_id, row.ids);
  T* const ids = row.ids.data();
  size_t length = 0;
  if (with_special_tokens) ids[length++] = special.cls_id;
  const bool is_numbered = special.number_segments && segments.size() > 1;
  if (!is_numbered) backend.FillRange<T>(0, 0, 0, row.segment_ids);
  for (size_t i = 0; i < segments.size(); ++i) {
    const size_t begin = length;
    std::copy_n(segments[i].data(), segments[i].size(), ids + length);
    length += segments[i].size();
    if (with_special_tokens) {
      ids[length++] = special.sep_id;
      if (special.double_separator && i + 1 < segments.size())
        ids[length++] = special.sep_id;
    }
    if (is_numbered && i == 1) {
      backend.FillRange<T>(begin, length, 1, row.segment_ids);
    } else if (is_numbered && i > 1) {
      std::ranges::fill(row.segment_ids.first(length).subspan(begin), i);
    }
  }
  backend.FillRange<T>(0, length, 1, row.mask);
  return length;
}

// Returns the batch size. Refuses segments of different batch sizes, and a
// batch with no segments.
size_t CommonSize(TextBatch segments);

// Returns the index of the segment that overflows into further rows when a long
// example is split into sliding windows.
inline size_t WindowedSegment(TrimStrategy trim, size_t segment_count) {
  return trim == TrimStrategy::kOnlyFirst ? 0 : segment_count - 1;
}

// Tokenizes the texts of each example and trims them to fit a row, reading
// little more text than it keeps. It is not thread-safe.
class RowBuilder {
 public:
  struct Options {
    TrimStrategy trim;
    // How many ids of text fit in a row beside its special tokens.
    int64_t budget;
    // For sliding windows: keep up to `most_pieces` of each segment instead of
    // trimming, and refuse a row that leaves the windowed segment no room.
    bool has_windows = false;
    bool with_origins = false;
    // Whether byte-level BPE adds a space before each word of pre-split input.
    bool spaces_words = true;
    size_t most_pieces = Tokenizer::kNoLimit;
  };

  RowBuilder(const CompiledVocab& compiled, TextBatch texts, Portion rows,
             const Options& options);

  // Returns the ids that each segment of `row` keeps, valid until the next
  // call. Call it for each of the constructor's `rows`, in order.
  std::span<const std::span<const int32_t>> Build(size_t row);

  // Returns a segment of the row last built: the pieces that the row keeps, and
  // perhaps further ones that were tokenized.
  const SegmentStart& segment(size_t index) const {
    return reader_.starts()[index];
  }

 private:
  void ReadShares();
  void ReadUntilOneIsLongest();
  void ReadBesideWhole(size_t cut, size_t count, size_t row);
  void ShareBudget(bool has_read_enough);

  const Options options_;
  StartReader reader_;
  std::vector<int64_t> shares_;
  std::vector<std::span<const int32_t>> kept_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_ROWS_ROW_BUILDER_H_
