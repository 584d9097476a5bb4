#ifndef BERTPREP_CC_CORE_ROWS_PREPROCESS_H_
#define BERTPREP_CC_CORE_ROWS_PREPROCESS_H_

// Tokenizes, trims, pads and masks a whole batch. The TensorFlow ops and the
// NumPy module both call these functions.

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
  // If not empty, a mask rate for each row, which overrides that of `options`.
  std::span<const double> rates = {};
  // If not empty, a seed for each row, which overrides `seed`.
  std::span<const Seed> seeds = {};
};

// Fills `out`, and `masking->out` if given, with one row for each example of
// `segments`. T is int32_t or int64_t.
template <typename T>
void Preprocess(const CompiledVocab& compiled, TextBatch segments,
                const RowOptions& options, ModelInputs<T> out,
                const std::optional<MaskingJob<T>>& masking,
                size_t threads = 1);

// As `Preprocess`, for examples that are already tokenized. `splits` must be
// valid row splits that divide `ids` into segments, and each `segment_count`
// consecutive segments are one example. Refuses an id outside the vocabulary,
// and an example that is too long.
template <typename T>
void PadAndMask(const Vocab& vocab, std::span<const int32_t> ids,
                std::span<const int64_t> splits, size_t segment_count,
                int64_t max_seq_length, ModelInputs<T> out,
                const MaskingJob<T>& masking);

// `count` rows of `width` ids each, already padded and with special tokens.
struct GivenRows {
  size_t count;
  size_t width;
  std::span<const int64_t> ids;
  // The attention mask, which is 0 at padding. If it is empty, the [PAD] tokens
  // at either end of a row are taken as padding.
  std::span<const int64_t> mask;
  // Each token's word number, for whole-word masking. It may be empty.
  std::span<const int64_t> word_ids;
};

// Masks `rows` as `Preprocess` would. A segment ends after each [SEP]. Refuses
// an id outside the vocabulary, and padding between tokens.
template <typename T>
void MaskRows(const Vocab& vocab, const GivenRows& rows, ModelInputs<T> out,
              const MaskingJob<T>& masking, size_t threads = 1);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_ROWS_PREPROCESS_H_
