#ifndef BERTPREP_CC_CORE_ROWS_PREPROCESS_H_
#define BERTPREP_CC_CORE_ROWS_PREPROCESS_H_

// The whole job on a batch, as the TensorFlow op and the NumPy module run it.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "cc/core/rows/mask.h"
#include "cc/core/rows/row_builder.h"
#include "cc/core/rows/row_masker.h"
#include "cc/core/tokenizer/compiled_vocab.h"

namespace bertprep {

template <typename T>
struct MaskingJob {
  MaskOptions options;
  Seed seed;
  Predictions<T> out;
  // A rate for each row, in place of the options' own.
  std::span<const double> rates = {};
  // A seed for each row, in place of `seed`.
  std::span<const Seed> seeds = {};
};

// Fills `out`, and `masking->out` if given, with a row for each row of
// `segments`. T is int32_t or int64_t.
template <typename T>
void Preprocess(const CompiledVocab& compiled, TextBatch segments,
                const RowOptions& options, ModelInputs<T> out,
                const std::optional<MaskingJob<T>>& masking,
                size_t threads = 1);

// The same for examples that are already ids. Each `segment_count` rows of the
// valid `splits` are an example. Refuses a foreign id, and an example too long.
template <typename T>
void PadAndMask(const Vocab& vocab, std::span<const int32_t> ids,
                std::span<const int64_t> splits, size_t segment_count,
                int64_t max_seq_length, ModelInputs<T> out,
                const MaskingJob<T>& masking);

// Padded rows that have their special tokens, end to end.
struct GivenRows {
  size_t count;
  size_t width;
  std::span<const int64_t> ids;
  // Zero at padding. Without it, padding is the [PAD] at either end of a row.
  std::span<const int64_t> mask;
  std::span<const int64_t> word_ids;  // May be empty; see RowMasker.
};

// Masks them as `Preprocess` would. A segment ends after each [SEP]. Refuses a
// foreign id, and padding between tokens.
template <typename T>
void MaskRows(const Vocab& vocab, const GivenRows& rows, ModelInputs<T> out,
              const MaskingJob<T>& masking, size_t threads = 1);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_ROWS_PREPROCESS_H_
