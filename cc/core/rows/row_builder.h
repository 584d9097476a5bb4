#ifndef BERTPREP_CC_CORE_ROWS_ROW_BUILDER_H_
#define BERTPREP_CC_CORE_ROWS_ROW_BUILDER_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "cc/core/base/error.h"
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
template <typename Segment>
size_t CommonSize(std::span<const Segment> segments) {
  if (segments.empty()) Refuse("there is no text; give one segment or more.");
  const size_t rows = segments.front().size();
  for (const Segment& texts : segments) {
    if (texts.size() != rows) {
      Refuse("the segments have ", rows, " and ", texts.size(),
             " texts; give each the same batch size.");
    }
  }
  return rows;
}

// The segment that goes on in further rows.
inline size_t WindowedSegment(TrimStrategy trim, size_t segment_count) {
  return trim == TrimStrategy::kOnlyFirst ? 0 : segment_count - 1;
}

// The texts of one segment: one, or each of its words.
using Words = std::span<const std::string_view>;

// Turns texts into segments that fit a row. Not for two threads.
class RowBuilder {
 public:
  struct Segment {
    Pieces pieces;
    std::vector<size_t> text_ends;  // Among the pieces, with origins.
    bool is_whole = false;          // The texts have no pieces but these.
  };

  // `budget` is the room in a row beside its special tokens.
  RowBuilder(const CompiledVocab& compiled, TrimStrategy trim, int64_t budget,
             size_t segment_count, bool with_origins = false);

  // Each takes the texts of every segment, and returns the leading ids that it
  // keeps, valid until the next call. `row` is for the message of a refusal.
  using Kept = std::span<const std::span<const int32_t>>;
  Kept TokenizeAndTrim(std::span<const Words> texts, size_t row);
  // Keeps all, and refuses unless the windowed segment has some room.
  Kept TokenizeForWindows(std::span<const Words> texts, size_t row);

  const Segment& segment(size_t index) const { return segments_[index]; }

 private:
  void Read(size_t index, Words words, size_t limit);
  void ReadShares(std::span<const Words> texts);
  void ReadUntilOneIsLongest(std::span<const Words> texts);
  void ReadBesideWhole(std::span<const Words> texts, size_t cut, size_t limit,
                       size_t row);
  void ShareBudget(bool has_read_enough);
  Kept Keep();

  const TrimStrategy trim_;
  const int64_t budget_;
  Tokenizer tokenizer_;
  std::vector<Segment> segments_;
  std::vector<int64_t> shares_;
  std::vector<std::span<const int32_t>> kept_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_ROWS_ROW_BUILDER_H_
