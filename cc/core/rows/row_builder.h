#ifndef BERTPREP_CC_CORE_ROWS_ROW_BUILDER_H_
#define BERTPREP_CC_CORE_ROWS_ROW_BUILDER_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "cc/core/lookup/compiled_vocab.h"
#include "cc/core/rows/combine.h"
#include "cc/core/rows/trim.h"
#include "cc/core/tokenizer/tokenizer.h"
#include "cc/core/words/pieces.h"

namespace bertprep {

struct RowOptions {
  int64_t max_seq_length = 128;
  TrimStrategy trim = TrimStrategy::kRoundRobin;

  // Refuses a length that cannot hold a row of so many segments.
  void Check(size_t segment_count, bool double_separator = false) const;
};

// How many [CLS] and [SEP] a row has.
inline size_t SpecialCount(size_t segment_count, bool double_separator) {
  return double_separator ? 2 * segment_count : segment_count + 1;
}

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
                const VocabOptions& special, ModelInputs<T> row) {
  const size_t length =
      Combine<int32_t, T>(segments, {&special.cls_id, 1}, {&special.sep_id, 1},
                          row.ids, row.segment_ids, special.double_separator);
  Pad<T>(length, special.pad_id == kNoId ? 0 : special.pad_id, row.ids);
  Pad<T>(special.number_segments ? length : 0, 0, row.segment_ids);
  MarkPresent(length, row.mask);
  return length;
}

// Turns texts into segments that fit a row. Not for two threads.
class RowBuilder {
 public:
  // Refuses bad options.
  RowBuilder(const CompiledVocab& compiled, const RowOptions& options,
             size_t segment_count);

  // Takes one text for each segment. The result is valid until the next call.
  std::span<const std::span<const int32_t>> TokenizeAndTrim(
      std::span<const std::string_view> texts);

 private:
  struct Segment {
    Pieces pieces;
    bool is_whole = false;  // The text has no pieces but these.
  };

  void ShareBudget();

  const TrimStrategy trim_;
  int64_t budget_ = 0;
  Tokenizer tokenizer_;
  std::vector<Segment> segments_;
  std::vector<int64_t> shares_;
  std::vector<std::span<const int32_t>> kept_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_ROWS_ROW_BUILDER_H_
