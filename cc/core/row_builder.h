#ifndef BERTPREP_CC_CORE_ROW_BUILDER_H_
#define BERTPREP_CC_CORE_ROW_BUILDER_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "cc/core/combine.h"
#include "cc/core/compiled_vocab.h"
#include "cc/core/pieces.h"
#include "cc/core/tokenizer.h"
#include "cc/core/trim.h"

namespace bertprep {

struct RowOptions {
  int64_t max_seq_length = 128;
  TrimStrategy trim = TrimStrategy::kRoundRobin;

  // Refuses a length that cannot hold a row of so many segments.
  void Check(size_t segment_count) const;
};

// One row of `max_seq_length` values each, or several rows end to end.
template <typename T>
struct ModelInputs {
  std::span<T> ids;
  std::span<T> mask;
  std::span<T> segment_ids;
};

// Turns texts into `[CLS] a [SEP] b [SEP]` and padding. Not for two threads.
class RowBuilder {
 public:
  // Refuses bad options, and a vocabulary without the tokens that a row needs.
  RowBuilder(const CompiledVocab& compiled, const RowOptions& options,
             size_t segment_count);

  // Fills `row` from one text for each segment. Returns its unpadded length.
  template <typename T>
  size_t Build(std::span<const std::string_view> texts, ModelInputs<T> row) {
    TokenizeAndTrim(texts);
    const size_t length =
        Combine<int32_t, T>(kept_, {&special_.cls_id, 1}, {&special_.sep_id, 1},
                            row.ids, row.segment_ids);
    Pad<T>(length, special_.pad_id == kNoId ? 0 : special_.pad_id, row.ids);
    Pad<T>(length, 0, row.segment_ids);
    MarkPresent(length, row.mask);
    return length;
  }

 private:
  struct Segment {
    Pieces pieces;
    bool is_whole = false;  // The text has no pieces but these.
  };

  void TokenizeAndTrim(std::span<const std::string_view> texts);
  void ShareBudget();

  const VocabOptions& special_;
  const TrimStrategy trim_;
  int64_t budget_ = 0;
  Tokenizer tokenizer_;
  std::vector<Segment> segments_;
  std::vector<int64_t> shares_;
  std::vector<std::span<const int32_t>> kept_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_ROW_BUILDER_H_
