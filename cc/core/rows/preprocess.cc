#include "cc/core/rows/preprocess.h"

#include <algorithm>
#include <utility>

#include "cc/core/base/error.h"

namespace bertprep {
namespace {

template <typename T>
std::span<T> RowOf(std::span<T> matrix, size_t row, size_t width) {
  return matrix.subspan(row * width, width);
}

// `segments_of(row)` gives the ids of each segment of a row.
template <typename T, typename SegmentsOf>
void WriteRows(const Vocab& vocab, size_t rows, int64_t width,
               SegmentsOf segments_of, ModelInputs<T> out,
               const std::optional<MaskingJob<T>>& masking) {
  CheckRowTokens(vocab.options());
  std::optional<RowMasker> masker;
  if (masking) masker.emplace(vocab, masking->options);

  for (size_t row = 0; row < rows; ++row) {
    const std::span<T> ids = RowOf(out.ids, row, width);
    const size_t length = WriteRow<T>(
        segments_of(row), vocab.options(),
        {ids, RowOf(out.mask, row, width), RowOf(out.segment_ids, row, width)});
    if (!masking || !masker) continue;

    const auto& [mask_options, seed, predictions] = *masking;
    const size_t count = mask_options.max_predictions;
    masker->Mask<T>(
        ids.first(length), seed.template ForRow<T>(row, ids.first(length)),
        {RowOf(predictions.positions, row, count),
         RowOf(predictions.labels, row, mask_options.LabelWidth(width)),
         RowOf(predictions.weights, row, count)});
  }
}

}  // namespace

size_t RowCount(TextBatch segments) {
  if (segments.empty()) Refuse("there is no text; give one segment or more.");
  const size_t rows = segments.front().size();
  for (const auto& texts : segments) {
    if (texts.size() != rows) {
      Refuse("the segments have ", rows, " and ", texts.size(),
             " texts; give each the same batch size.");
    }
  }
  return rows;
}

template <typename T>
void Preprocess(const CompiledVocab& compiled, TextBatch segments,
                const RowOptions& options, ModelInputs<T> out,
                const std::optional<MaskingJob<T>>& masking) {
  const size_t rows = RowCount(segments);
  RowBuilder builder(compiled, options, segments.size());
  std::vector<std::string_view> texts(segments.size());
  const auto segments_of = [&](size_t row) {
    for (size_t i = 0; i < texts.size(); ++i) texts[i] = segments[i][row];
    return builder.TokenizeAndTrim(texts);
  };
  WriteRows<T>(compiled.vocab, rows, options.max_seq_length, segments_of, out,
               masking);
}

template <typename T>
void PadAndMask(const Vocab& vocab, std::span<const int32_t> ids,
                std::span<const int64_t> splits, size_t segment_count,
                int64_t max_seq_length, ModelInputs<T> out,
                const MaskingJob<T>& masking) {
  uint32_t highest = 0;  // Unsigned, so that a negative id is too high.
  for (const uint32_t id : ids.first(splits.back()).subspan(splits.front())) {
    highest = std::max(highest, id);
  }
  if (std::cmp_greater_equal(highest, vocab.size())) {
    Refuse("the id ", static_cast<int32_t>(highest),
           " is not in this vocabulary of ", vocab.size(), " tokens.");
  }
  std::vector<std::span<const int32_t>> segments(segment_count);
  const auto segments_of = [&](size_t row) {
    const auto ends = splits.subspan(row * segment_count, segment_count + 1);
    if (std::cmp_greater(ends.back() - ends.front() + ends.size(),
                         max_seq_length)) {
      Refuse("example ", row, " does not fit max_seq_length=", max_seq_length,
             ".");
    }
    for (size_t i = 0; i < segment_count; ++i) {
      segments[i] = ids.first(ends[i + 1]).subspan(ends[i]);
    }
    return std::span(segments);
  };
  WriteRows<T>(vocab, (splits.size() - 1) / segment_count, max_seq_length,
               segments_of, out, masking);
}

template void Preprocess(const CompiledVocab&, TextBatch, const RowOptions&,
                         ModelInputs<int32_t>,
                         const std::optional<MaskingJob<int32_t>>&);
template void Preprocess(const CompiledVocab&, TextBatch, const RowOptions&,
                         ModelInputs<int64_t>,
                         const std::optional<MaskingJob<int64_t>>&);
template void PadAndMask(const Vocab&, std::span<const int32_t>,
                         std::span<const int64_t>, size_t, int64_t,
                         ModelInputs<int32_t>, const MaskingJob<int32_t>&);
template void PadAndMask(const Vocab&, std::span<const int32_t>,
                         std::span<const int64_t>, size_t, int64_t,
                         ModelInputs<int64_t>, const MaskingJob<int64_t>&);

}  // namespace bertprep
