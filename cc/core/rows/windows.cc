#include "cc/core/rows/windows.h"

#include <algorithm>

#include "cc/core/base/error.h"
#include "cc/core/base/limits.h"
#include "cc/core/base/utf8.h"

namespace bertprep {

Windows::Windows(const CompiledVocab& compiled,
                 std::span<const SegmentTexts> segments,
                 const WindowOptions& options)
    : special_(compiled.vocab.options()),
      options_(options),
      segment_count_(segments.size()),
      special_count_(
          options.with_special_tokens
              ? SpecialCount(segment_count_, special_.double_separator)
              : 0) {
  CheckRowTokens(special_);
  const size_t count = CommonSize(segments);
  const int64_t budget =
      options.rows.max_seq_length - static_cast<int64_t>(special_count_);
  RowBuilder builder(compiled, options.rows.trim, budget, segment_count_,
                     options.with_origins);
  std::vector<Words> words(segment_count_);
  std::vector<Range> ranges(segment_count_);
  for (size_t example = 0; example < count; ++example) {
    for (size_t i = 0; i < segment_count_; ++i) {
      const auto& [texts, splits] = segments[i];
      words[i] = splits.empty() ? Words(texts).subspan(example, 1)
                                : Words(texts)
                                      .first(splits[example + 1])
                                      .subspan(splits[example]);
    }
    const auto kept = options.stride
                          ? builder.TokenizeForWindows(words, example)
                          : builder.TokenizeAndTrim(words, example);
    for (size_t i = 0; i < segment_count_; ++i) {
      ranges[i] = Keep(builder.segment(i), kept[i].size(), words[i],
                       !segments[i].word_splits.empty());
    }
    AddRows(example, ranges, budget);
  }
}

Windows::Range Windows::Keep(const RowBuilder::Segment& segment, size_t count,
                             Words words, bool is_split) {
  const Range range = {ids_.size(), count};
  std::copy_n(segment.pieces.ids.span().begin(), count, ids_.Room(count));
  ids_.Commit(count);
  if (!options_.with_origins) return range;

  Place* const places = places_.Room(count);
  int32_t word = -1;
  for (size_t text = 0, i = 0; i < count; ++text) {
    utf8::CharacterCounter counter(words[text]);
    for (; i < std::min(count, segment.text_ends[text]); ++i) {
      const auto [extent, starts_word] = segment.pieces.origins.span()[i];
      word =
          is_split ? static_cast<int32_t>(text) : word + (starts_word ? 1 : 0);
      places[i] = {extent.begin, extent.end, word};
      if (options_.counts_characters) {
        places[i] = {counter.Before(extent.begin), counter.Before(extent.end),
                     word};
      }
    }
  }
  places_.Commit(count);
  return range;
}

void Windows::AddRows(size_t example, std::span<Range> ranges, size_t budget) {
  Range& window = ranges[WindowedSegment(options_.rows.trim, segment_count_)];
  const size_t end = window.begin + window.size;
  size_t others = 0;
  for (const Range& range : ranges)
    others += &range == &window ? 0 : range.size;
  const size_t room = budget - others;
  const size_t stride = options_.stride.value_or(0);
  if (window.size > room && stride >= room) {
    Refuse("row ", example, " has room for ", room,
           " pieces in each window, so stride=", stride,
           " would never move on; use a smaller stride or a larger "
           "max_seq_length.");
  }
  for (;; window.begin += room - stride) {
    window.size = std::min(room, end - window.begin);
    ranges_.insert(ranges_.end(), ranges.begin(), ranges.end());
    examples_.push_back(static_cast<int64_t>(example));
    lengths_.push_back(
        static_cast<int64_t>(special_count_ + others + window.size));
    if (window.begin + window.size == end) break;
  }
}

size_t Windows::longest() const {
  return lengths_.empty() ? 0 : std::ranges::max(lengths_);
}

size_t Windows::ValueCount(size_t width) const {
  size_t count = CheckedOutputSize(lengths_.size(), width);
  for (const size_t length : lengths_)
    count += length - std::min(length, width);
  return CheckedOutputSize(1, count);
}

template <typename T>
void Windows::Write(size_t width, ModelInputs<T> inputs,
                    Extras<T> extras) const {
  std::ranges::fill(extras.offsets, 0);
  std::ranges::fill(extras.word_ids, -1);
  std::ranges::fill(extras.sequence_ids, -1);
  const size_t start = options_.with_special_tokens ? 1 : 0;
  const size_t between = start * (special_.double_separator ? 2 : 1);
  std::vector<std::span<const int32_t>> segments(segment_count_);
  for (size_t row = 0, first = 0; row < lengths_.size(); ++row) {
    for (size_t i = 0, out = first + start; i < segment_count_;
         ++i, out += between) {
      const auto [begin, size] = ranges_[row * segment_count_ + i];
      segments[i] = ids_.span().subspan(begin, size);
      for (size_t piece = begin; piece < begin + size; ++piece, ++out) {
        if (!extras.sequence_ids.empty())
          extras.sequence_ids[out] = static_cast<T>(i);
        if (!extras.word_ids.empty())
          extras.word_ids[out] = places_.span()[piece].word;
        if (extras.offsets.empty()) continue;
        extras.offsets[2 * out] = static_cast<T>(places_.span()[piece].begin);
        extras.offsets[2 * out + 1] = static_cast<T>(places_.span()[piece].end);
      }
    }
    const size_t size = std::max<size_t>(width, lengths_[row]);
    WriteRow<T>(
        segments, special_,
        {inputs.ids.subspan(first, size), inputs.mask.subspan(first, size),
         inputs.segment_ids.subspan(first, size)},
        options_.with_special_tokens);
    first += size;
  }
}

template void Windows::Write(size_t, ModelInputs<int32_t>,
                             Extras<int32_t>) const;
template void Windows::Write(size_t, ModelInputs<int64_t>,
                             Extras<int64_t>) const;

}  // namespace bertprep
