#ifndef BERTPREP_CC_CORE_ROWS_ROW_BUILDER_H_
#define BERTPREP_CC_CORE_ROWS_ROW_BUILDER_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "cc/core/base/threads.h"
#include "cc/core/rows/combine.h"
#include "cc/core/rows/start_reader.h"
#include "cc/core/rows/trim.h"
#include "cc/core/tokenizer/compiled_vocab.h"

namespace bertprep {

struct RowOptions {
  int64_t max_seq_length = 128;
  TrimStrategy trim = TrimStrategy::kRoundRobin;
  bool is_segmented = false;  // Ids get kJoinsWord, which masking clears.

  // Refuses a length that cannot hold a row of so many segments.
  void Check(size_t segment_count, const RowTemplate& row_template = {}) const;
};

// One row of `max_seq_length` values each, or several rows end to end.
template <typename T>
struct ModelInputs {
  std::span<T> ids;
  std::span<T> mask;
  std::span<T> segment_ids;
};

// Refuses a vocabulary without the tokens that a row needs.
void CheckRowTokens(const VocabOptions& special);

// Fills `row` with `[CLS] a [SEP] b [SEP]`, which must fit, and padding.
// Returns its unpadded length.
template <typename T>
size_t WriteRow(std::span<const std::span<const int32_t>> segments,
                const VocabOptions& special, ModelInputs<T> row,
                bool with_special_tokens = true) {
  const size_t one = with_special_tokens ? 1 : 0;
  const size_t length = Combine<int32_t, T>(
      segments, {&special.cls_id, one}, {&special.sep_id, one}, row.ids,
      row.segment_ids, special.double_separator);
  Pad<T>(length, special.pad_id == kNoId ? 0 : special.pad_id, row.ids);
  Pad<T>(special.number_segments ? length : 0, 0, row.segment_ids);
  MarkPresent(length, row.mask);
  return length;
}

// The number of examples. Refuses segments that disagree, and a batch without
// any.
size_t CommonSize(TextBatch segments);

// The segment that goes on in further rows.
inline size_t WindowedSegment(TrimStrategy trim, size_t segment_count) {
  return trim == TrimStrategy::kOnlyFirst ? 0 : segment_count - 1;
}

// Turns texts into segments that fit a row. Not for two threads.
class RowBuilder {
 public:
  struct Options {
    TrimStrategy trim;
    int64_t budget;  // The room in a row beside its special tokens.
    // Keeps `most_pieces` of each segment, and refuses unless the windowed
    // segment has some room.
    bool has_windows = false;
    bool with_origins = false;
    // Whether byte-level BPE finds a space before each split word.
    bool spaces_words = true;
    size_t most_pieces = Tokenizer::kNoLimit;
  };

  RowBuilder(const CompiledVocab& compiled, TextBatch texts, Part rows,
             const Options& options);

  // Returns the leading ids that each segment keeps, valid until the next call.
  // Call it for each of `rows` in order.
  std::span<const std::span<const int32_t>> Build(size_t row);

  // Of the last row. It has the pieces that were kept, and may have more.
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
