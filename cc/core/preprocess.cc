#include "cc/core/preprocess.h"

#include <cstdint>

#include "cc/core/error.h"

namespace bertprep {
namespace {

template <typename T>
std::span<T> RowOf(std::span<T> matrix, size_t row, size_t width) {
  return matrix.subspan(row * width, width);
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
  std::optional<RowMasker> masker;
  if (masking) masker.emplace(compiled.vocab, masking->options);

  const int64_t width = options.max_seq_length;
  std::vector<std::string_view> texts(segments.size());
  for (size_t row = 0; row < rows; ++row) {
    for (size_t i = 0; i < texts.size(); ++i) texts[i] = segments[i][row];
    const std::span<T> ids = RowOf(out.ids, row, width);
    const size_t length = builder.Build<T>(
        texts,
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

template void Preprocess(const CompiledVocab&, TextBatch, const RowOptions&,
                         ModelInputs<int32_t>,
                         const std::optional<MaskingJob<int32_t>>&);
template void Preprocess(const CompiledVocab&, TextBatch, const RowOptions&,
                         ModelInputs<int64_t>,
                         const std::optional<MaskingJob<int64_t>>&);

}  // namespace bertprep
