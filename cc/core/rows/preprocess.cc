#include "cc/core/rows/preprocess.h"

#include <algorithm>
#include <array>
#include <type_traits>
#include <utility>
#include <vector>

#include "cc/core/base/error.h"
#include "cc/core/base/limits.h"
#include "cc/core/base/threads.h"
#include "cc/core/rows/segmented_words.h"

namespace bertprep {
namespace {

template <typename T>
std::span<T> RowOf(std::span<T> matrix, size_t row, size_t width) {
  return matrix.subspan(row * width, width);
}

template <typename Id>
void CheckIds(const Vocab& vocab, std::span<const Id> ids, Id flags = 0) {
  // Unsigned, so that a negative id is too high.
  using Unsigned = std::make_unsigned_t<Id>;
  const auto size = static_cast<Unsigned>(vocab.size());
  const auto is_too_high = [=](Id id) {
    return static_cast<Unsigned>(id & ~flags) >= size;
  };
  // The loop has no early exit, so that the compiler can vectorize it.
  Unsigned has_any = 0;
  for (const Id id : ids) has_any |= static_cast<Unsigned>(is_too_high(id));
  if (has_any != 0) {
    Refuse("the id ", *std::ranges::find_if(ids, is_too_high) & ~flags,
           " is not in this vocabulary of ", vocab.size(), " tokens.");
  }
}

template <typename T>
const Seed& SeedOf(const MaskingJob<T>& job, size_t row) {
  return job.seeds.empty() ? job.seed : job.seeds[row];
}

// Masks the `length` ids that begin at `begin` in a row of `matrix`.
template <typename T>
void MaskRow(RowMasker& masker, const MaskingJob<T>& job, std::span<T> matrix,
             size_t row, size_t width, size_t begin, size_t length,
             std::span<const int64_t> word_ids, Random random) {
  const MaskOptions& options = job.options;
  const auto positions = RowOf(job.out.positions, row, options.max_predictions);
  const auto weights = RowOf(job.out.weights, row, options.max_predictions);
  auto labels = RowOf(job.out.labels, row, options.LabelWidth(width));
  if (options.dense_labels) {
    std::ranges::fill(labels.first(begin), MaskOptions::kIgnoredLabel);
    labels = labels.subspan(begin);
  }
  masker.Mask<T>(RowOf(matrix, row, width).subspan(begin), length, word_ids,
                 job.rates.empty() ? options.mask_rate : job.rates[row], random,
                 {positions, labels, weights});
  for (size_t i = 0; begin > 0 && i < weights.size() && weights[i] > 0; ++i) {
    positions[i] += begin;
  }
}

// Clears the flag kJoinsWord, which marks an id that continues a word, from
// `ids`. Records the same information in `word_ids`, and returns those.
template <typename T>
std::span<const int64_t> TakeWords(std::span<T> ids,
                                   std::vector<int64_t>& word_ids) {
  word_ids.clear();
  for (T& id : ids) {
    word_ids.push_back((id & kJoinsWord) != 0 ? kWordJoined : kWordByMark);
    id &= ~T{kJoinsWord};
  }
  return word_ids;
}

int32_t FlagsOf(const MaskOptions& options) {
  return options.is_segmented ? kJoinsWord : 0;
}

// `segments_of(row)` gives the ids of each segment of a row.
template <typename T, typename SegmentsOf>
void WriteRows(const Vocab& vocab, Portion rows, int64_t width,
               SegmentsOf segments_of, ModelInputs<T> out,
               const std::optional<MaskingJob<T>>& masking) {
  CheckRowTokens(vocab.options());
  const auto write = [&](size_t row) {
    const std::span<T> ids = RowOf(out.ids, row, width);
    return ids.first(WriteRow<T>(segments_of(row), vocab.options(),
                                 {ids, RowOf(out.mask, row, width),
                                  RowOf(out.segment_ids, row, width)}));
  };
  if (!masking) {
    for (size_t row = rows.begin; row < rows.end; ++row) write(row);
    return;
  }

  constexpr size_t kGroup = 4;  // How many rows are hashed together.
  RowMasker masker(vocab, masking->options);
  std::array<std::vector<int64_t>, kGroup> word_ids;
  for (size_t first = rows.begin; first < rows.end; first += kGroup) {
    const size_t count = std::min(kGroup, rows.end - first);
    std::array<const Seed*, kGroup> seeds;
    seeds.fill(&masking->seed);
    std::array<std::span<const T>, kGroup> tokens;
    for (size_t i = 0; i < count; ++i) {
      const std::span<T> ids = write(first + i);
      if (masking->options.is_segmented) TakeWords(ids, word_ids[i]);
      seeds[i] = &SeedOf(*masking, first + i);
      tokens[i] = ids;
    }
    const auto keys = Seed::KeysForRows(seeds, first, tokens);
    for (size_t i = 0; i < count; ++i) {
      MaskRow<T>(masker, *masking, out.ids, first + i, width, 0,
                 tokens[i].size(), word_ids[i], Random(keys[i].value()));
    }
  }
}

// Returns the range of a row that is not padding.
std::pair<size_t, size_t> TokensOf(const GivenRows& rows, size_t row,
                                   const VocabOptions& special) {
  const int32_t pad_id = special.pad_id;
  const bool has_mask = !rows.mask.empty();
  const auto values = RowOf(has_mask ? rows.mask : rows.ids, row, rows.width);
  const int64_t padding = has_mask || pad_id == kNoId ? 0 : pad_id;
  size_t begin = 0;
  size_t end = values.size();
  while (end > 0 && values[end - 1] == padding) --end;
  // A vocabulary without [PAD] pads with 0, which may also be the id of [CLS].
  if (!has_mask && pad_id == kNoId) return {begin, end};
  while (begin < end && values[begin] == padding) ++begin;
  if (has_mask && std::ranges::count(values.first(end).subspan(begin), 0) > 0) {
    Refuse("the mask of row ", row, " has a 0 between its tokens; put the ",
           "padding at the row's ends.");
  }
  // If [CLS] or [SEP] is also the padding id, the padding next to the text is
  // that special token, so include it.
  if (!has_mask && begin < end) {
    if (pad_id == special.cls_id && begin > 0) --begin;
    if (pad_id == special.sep_id && end < values.size()) ++end;
  }
  return {begin, end};
}

}  // namespace

template <typename T>
void Preprocess(const CompiledVocab& compiled, TextBatch segments,
                const RowOptions& options, ModelInputs<T> out,
                const std::optional<MaskingJob<T>>& masking, size_t threads) {
  const size_t rows = CommonSize(segments);
  const RowTemplate& row_template = compiled.vocab.row_template();
  options.Check(segments.size(), row_template);
  const auto special_count =
      static_cast<int64_t>(row_template.SpecialCount(segments.size()));
  Division(rows, threads).Run([&](Portion portion) {
    RowBuilder builder(compiled, segments, portion,
                       {.trim = options.trim,
                        .budget = options.max_seq_length - special_count,
                        .with_origins = options.is_segmented});
    std::vector<Buffer<int32_t>> marked(segments.size());
    std::vector<std::span<const int32_t>> marked_segments(segments.size());
    const auto segments_of = [&](size_t row) {
      const auto kept = builder.Build(row);
      if (!options.is_segmented) return kept;
      for (size_t i = 0; i < kept.size(); ++i) {
        marked[i].Truncate(0);
        if (!kept[i].empty()) {
          AppendSegmented(compiled.vocab, segments[i][row].front(), kept[i],
                          builder.segment(i).origins(0), marked[i]);
        }
        marked_segments[i] = marked[i].span();
      }
      return std::span<const std::span<const int32_t>>(marked_segments);
    };
    WriteRows<T>(compiled.vocab, portion, options.max_seq_length, segments_of,
                 out, masking);
  });
}

template <typename T>
void PadAndMask(const Vocab& vocab, std::span<const int32_t> ids,
                std::span<const int64_t> splits, size_t segment_count,
                int64_t max_seq_length, ModelInputs<T> out,
                const MaskingJob<T>& masking) {
  CheckIds(vocab, ids.first(splits.back()).subspan(splits.front()),
           FlagsOf(masking.options));
  std::vector<std::span<const int32_t>> segments(segment_count);
  const auto segments_of = [&](size_t row) {
    const auto ends = splits.subspan(row * segment_count, segment_count + 1);
    if (std::cmp_greater(ends.back() - ends.front() +
                             vocab.row_template().SpecialCount(segment_count),
                         max_seq_length)) {
      Refuse("example ", row, " does not fit max_seq_length=", max_seq_length,
             ".");
    }
    for (size_t i = 0; i < segment_count; ++i) {
      segments[i] = ids.first(ends[i + 1]).subspan(ends[i]);
    }
    return std::span(segments);
  };
  WriteRows<T>(vocab, {0, 0, (splits.size() - 1) / segment_count},
               max_seq_length, segments_of, out, masking);
}

template <typename T>
void MaskRows(const Vocab& vocab, const GivenRows& rows, ModelInputs<T> out,
              const MaskingJob<T>& masking, size_t threads) {
  const VocabOptions& special = vocab.options();
  if (masking.options.whole_word && !ShowsWords(special) &&
      rows.word_ids.empty() && !rows.ids.empty()) {
    Refuse("a vocabulary of ids alone shows no words; give word_ids, or turn ",
           "whole_word off.");
  }
  if (std::cmp_greater(rows.width, kMaxRowLength)) {
    Refuse("a row has ", rows.width, " ids; the limit is ", kMaxRowLength, ".");
  }
  Division(rows.count, threads).Run([&](Portion portion) {
    RowMasker masker(vocab, masking.options);
    std::vector<int64_t> joins;
    for (size_t row = portion.begin; row < portion.end; ++row) {
      std::ranges::copy(RowOf(rows.ids, row, rows.width),
                        RowOf(out.ids, row, rows.width).begin());
      std::ranges::fill(RowOf(out.mask, row, rows.width), 0);
      std::ranges::fill(RowOf(out.segment_ids, row, rows.width), 0);
      const auto [begin, end] = TokensOf(rows, row, special);
      const size_t first = row * rows.width + begin;
      const size_t length = end - begin;
      CheckIds<int64_t>(vocab, rows.ids.subspan(first, length),
                        FlagsOf(masking.options));
      T separators = 0;
      for (size_t i = first; i < first + length; ++i) {
        out.mask[i] = 1;
        out.segment_ids[i] =
            special.double_separator ? separators / 2 : separators;
        separators += special.number_segments && i > first &&
                      rows.ids[i] == special.sep_id;
      }
      std::span<const int64_t> word_ids = rows.word_ids;
      if (masking.options.is_segmented) {
        word_ids = TakeWords(out.ids.subspan(first, length), joins);
      } else if (!word_ids.empty()) {
        word_ids = word_ids.subspan(first, length);
      }
      MaskRow<T>(masker, masking, out.ids, row, rows.width, begin, length,
                 word_ids,
                 SeedOf(masking, row)
                     .template ForRow<T>(row, out.ids.subspan(first, length)));
    }
  });
}

template void MaskRows(const Vocab&, const GivenRows&, ModelInputs<int32_t>,
                       const MaskingJob<int32_t>&, size_t);
template void MaskRows(const Vocab&, const GivenRows&, ModelInputs<int64_t>,
                       const MaskingJob<int64_t>&, size_t);
template void Preprocess(const CompiledVocab&, TextBatch, const RowOptions&,
                         ModelInputs<int32_t>,
                         const std::optional<MaskingJob<int32_t>>&, size_t);
template void Preprocess(const CompiledVocab&, TextBatch, const RowOptions&,
                         ModelInputs<int64_t>,
                         const std::optional<MaskingJob<int64_t>>&, size_t);
template void PadAndMask(const Vocab&, std::span<const int32_t>,
                         std::span<const int64_t>, size_t, int64_t,
                         ModelInputs<int32_t>, const MaskingJob<int32_t>&);
template void PadAndMask(const Vocab&, std::span<const int32_t>,
                         std::span<const int64_t>, size_t, int64_t,
                         ModelInputs<int64_t>, const MaskingJob<int64_t>&);

}  // namespace bertprep
