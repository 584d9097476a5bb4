#include "cc/core/rows/windows.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "cc/core/base/error.h"
#include "cc/core/base/limits.h"
#include "cc/core/base/utf8.h"
#include "cc/core/rows/prefixed_texts.h"

namespace bertprep {

namespace {

uint32_t ReachOf(std::span<const Origin> origins) {
  uint32_t reach = 0;
  for (const Origin& origin : origins)
    reach = std::max({reach, origin.extent.begin, origin.extent.end});
  return reach;
}

// Returns how many values the rows take, if each row shorter than `width` is
// padded to it.
size_t PaddedSize(std::span<const int64_t> lengths, size_t width) {
  size_t size = 0;
  for (const size_t length : lengths) size += std::max(length, width);
  return size;
}

// Returns how much of `budget` the other segments leave for segment `cut`.
int64_t RoomFor(size_t cut, std::span<const int64_t> sizes, size_t budget) {
  return static_cast<int64_t>(budget) + sizes[cut] -
         std::reduce(sizes.begin(), sizes.end());
}

// How many pieces of a segment must be read to know what its rows keep, and
// whether any text is lost.
size_t MostPieces(const WindowOptions& options, size_t segment_count,
                  int64_t budget) {
  const bool needs_all =
      options.stride ? !options.max_windows
                     : options.rows.trim == TrimStrategy::kLongestFirst &&
                           segment_count > 1;
  if (needs_all || budget < 0) return Tokenizer::kNoLimit;
  return std::min<size_t>(Tokenizer::kNoLimit,
                          budget * options.max_windows.value_or(1) + 1);
}

// Whether the prefix is tokenized as a text of its own, as it is if the example
// is split into words or is an empty text.
bool IsPrefixAlone(const SegmentTexts& given, size_t example) {
  return !given.word_splits.empty() || given[example].front().empty();
}

}  // namespace

Windows::Windows(const CompiledVocab& compiled, TextBatch segments,
                 const WindowOptions& options, size_t threads)
    : special_(compiled.vocab.options()),
      options_(options),
      with_locations_(options.with_offsets || options.with_word_ids),
      segment_count_(segments.size()),
      special_count_(options.with_special_tokens
                         ? special_.SpecialCount(segment_count_)
                         : 0),
      division_(CommonSize(segments), threads),
      portions_(division_.size()) {
  CheckRowTokens(special_);
  const PrefixedTexts prefixed(segments, options.prefix);
  division_.Run([&](Portion portion) {
    portions_[portion.index] =
        Read(compiled, segments, prefixed.segments(), portion);
  });
  for (const Rows& rows : portions_) {
    examples_.insert(examples_.end(), rows.examples.begin(),
                     rows.examples.end());
    lengths_.insert(lengths_.end(), rows.lengths.begin(), rows.lengths.end());
    truncated_.insert(truncated_.end(), rows.truncated.begin(),
                      rows.truncated.end());
  }
}

Windows::Rows Windows::Read(const CompiledVocab& compiled, TextBatch given,
                            TextBatch read, Portion portion) const {
  Rows out;
  utf8::CharacterCounter counter;
  const int64_t budget =
      options_.rows.max_seq_length - static_cast<int64_t>(special_count_);
  // If Cut does the trimming, the builder keeps everything. A negative budget
  // is left for the builder to refuse.
  const bool cuts_here =
      (options_.query_cut || options_.max_windows || options_.with_truncated) &&
      budget >= 0;
  constexpr int64_t kNoBudget = int64_t{1} << 40;
  // Only offsets, word ids, sequence ids and sliding windows need to tell the
  // prefix's pieces from the text's.
  const bool finds_prefix =
      !options_.prefix.empty() &&
      (with_locations_ || options_.with_sequence_ids || options_.stride);
  RowBuilder builder(
      compiled, read, portion,
      {options_.rows.trim, cuts_here ? kNoBudget : budget,
       cuts_here || options_.stride, with_locations_ || finds_prefix,
       options_.spaces_words, MostPieces(options_, segment_count_, budget)});
  std::vector<Range> ranges(segment_count_);
  for (size_t example = portion.begin; example < portion.end; ++example) {
    const auto kept = builder.Build(example);
    const size_t prefix_count =
        finds_prefix && !kept[0].empty()
            ? std::min(kept[0].size(),
                       PrefixCount(builder.segment(0),
                                   IsPrefixAlone(given[0], example)))
            : 0;
    for (size_t i = 0; i < segment_count_; ++i) {
      ranges[i] = {out.ids.size(), kept[i].size()};
      out.ids.Extend(kept[i]);
      if (!with_locations_) continue;
      AddLocations(
          builder.segment(i), i == 0 ? prefix_count : 0, kept[i].size(),
          {given[i][example], read[i][example], !given[i].word_splits.empty()},
          counter, out);
    }
    const bool has_lost =
        cuts_here && Cut(example, ranges, prefix_count, budget);
    AddRows(example, ranges, prefix_count, budget, out);
    if (options_.with_truncated)
      out.truncated.resize(out.examples.size(), has_lost ? 1 : 0);
  }
  return out;
}

// Returns how many of the segment's first pieces belong to the prefix. Unless
// the prefix `is_alone`, a piece that reaches past the prefix's last non-space
// character belongs to the text.
size_t Windows::PrefixCount(const SegmentStart& segment, bool is_alone) const {
  const std::span<const Origin> origins = segment.origins(0);
  if (is_alone) return origins.size();
  const size_t size = OwnPart(options_.prefix).size();
  const auto is_past = [&](const Origin& each) {
    return each.extent.end > size;
  };
  return std::ranges::find_if(origins, is_past) - origins.begin();
}

void Windows::AddLocations(const SegmentStart& segment, size_t prefix_count,
                           size_t count, const Texts& texts,
                           utf8::CharacterCounter& counter, Rows& out) const {
  TextLocation* const locations = out.locations.Room(count);
  std::fill_n(locations, prefix_count, TextLocation{0, 0, -1});
  // Before split words the prefix is a text of its own.
  const size_t first_text = texts.read.size() - texts.given.size();
  int32_t word = -1;
  for (size_t text = 0, i = prefix_count; i < count; ++text) {
    std::span<const Origin> origins = segment.origins(first_text + text);
    if (!texts.is_split) origins = origins.subspan(prefix_count);
    origins = origins.first(std::min(origins.size(), count - i));
    const std::string_view given = texts.given[text];
    const uint32_t added = texts.read[first_text + text].size() - given.size();
    const auto in_given = [&](uint32_t offset) {
      return std::max(offset, added) - added;
    };
    counter.Start(given.substr(
        0, options_.counts_characters ? in_given(ReachOf(origins)) : 0));
    for (const auto [extent, starts_word] : origins) {
      word = texts.is_split ? static_cast<int32_t>(text)
                            : word + (starts_word || word < 0 ? 1 : 0);
      locations[i++] = {counter.Before(in_given(extent.begin)),
                        counter.Before(in_given(extent.end)), word};
    }
  }
  out.locations.Commit(count);
}

// Shortens the segments to what their rows keep. Returns whether any lost text.
bool Windows::Cut(size_t example, std::span<Range> ranges, size_t prefix_count,
                  size_t budget) const {
  const TrimStrategy trim = options_.rows.trim;
  std::vector<int64_t> sizes(ranges.size());
  std::ranges::transform(ranges, sizes.begin(), &Range::size);
  std::optional<size_t> cut;
  // How many pieces a row of a long text shares with the row before it.
  int64_t repeated = 0;
  if (options_.stride) {
    cut = WindowedSegment(trim, segment_count_);
    repeated =
        static_cast<int64_t>(*options_.stride + (cut == 0 ? prefix_count : 0));
  } else {
    if (trim == TrimStrategy::kOnlyFirst) cut = 0;
    if (trim == TrimStrategy::kOnlySecond) cut = 1;
  }
  if (cut) CutQueries(sizes, *cut, repeated, budget);
  if (cut && RoomFor(*cut, sizes, budget) < std::min<int64_t>(sizes[*cut], 1)) {
    Refuse("row ", example, " has no room for its text ", *cut + 1,
           " beside what must stay whole; ",
           "use a larger max_seq_length, or shorten the others.");
  }
  if (!options_.stride) Trim(trim, static_cast<int64_t>(budget), sizes);
  if (cut && options_.max_windows) {
    const int64_t room = RoomFor(*cut, sizes, budget);
    const auto later = static_cast<int64_t>(*options_.max_windows - 1);
    if (room > repeated)
      sizes[*cut] = std::min(sizes[*cut], room + later * (room - repeated));
  }
  bool has_lost = false;
  for (size_t i = 0; i < ranges.size(); ++i) {
    has_lost |= std::cmp_less(sizes[i], ranges[i].size);
    ranges[i].size = sizes[i];
  }
  return has_lost;
}

void Windows::CutQueries(std::span<int64_t> sizes, size_t cut, int64_t repeated,
                         size_t budget) const {
  if (!options_.query_cut) return;
  const int64_t room = RoomFor(cut, sizes, budget);
  const bool fits = sizes[cut] <= room || room > repeated;
  if (fits && options_.query_cut->only_to_fit) return;
  const auto most = static_cast<int64_t>(options_.query_cut->length);
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (i != cut) sizes[i] = std::min(sizes[i], most);
  }
}

void Windows::AddRows(size_t example, std::span<Range> ranges,
                      size_t prefix_count, size_t budget, Rows& out) const {
  const Range prefix = {ranges[0].begin,
                        std::min(prefix_count, ranges[0].size)};
  ranges[0] = {prefix.begin + prefix.size, ranges[0].size - prefix.size};
  Range& window = ranges[WindowedSegment(options_.rows.trim, segment_count_)];
  const size_t end = window.begin + window.size;
  size_t others = prefix.size;
  for (const Range& range : ranges)
    others += &range == &window ? 0 : range.size;
  const size_t room = budget - std::min(budget, others);
  const size_t stride = options_.stride.value_or(0);
  if (others + window.size > budget && stride >= room) {
    Refuse("row ", example, " has room for ", room,
           " pieces in each window, so stride=", stride,
           " would never move on; use a smaller stride or a larger "
           "max_seq_length.");
  }
  for (;; window.begin += room - stride) {
    window.size = std::min(room, end - window.begin);
    out.ranges.insert(out.ranges.end(), ranges.begin(), ranges.end());
    if (!options_.prefix.empty()) out.prefixes.push_back(prefix);
    out.examples.push_back(static_cast<int64_t>(example));
    out.lengths.push_back(
        static_cast<int64_t>(special_count_ + others + window.size));
    if (window.begin + window.size == end) break;
  }
}

size_t Windows::Width(std::span<const int64_t> buckets, size_t step) const {
  int64_t longest = 1;
  for (const int64_t length : lengths_) longest = std::max(longest, length);
  const auto holds = [&](int64_t bucket) { return bucket >= longest; };
  const auto found = std::ranges::find_if(buckets, holds);
  return RoundUp(found == buckets.end() ? longest : *found, step);
}

size_t Windows::ValueCount(size_t width) const {
  CheckedOutputSize(lengths_.size(), width);
  return CheckedOutputSize(1, PaddedSize(lengths_, width));
}

template <typename T>
void Windows::Write(size_t width, ModelInputs<T> inputs,
                    Extras<T> extras) const {
  std::vector<size_t> firsts = {0};
  for (const Rows& rows : portions_)
    firsts.push_back(firsts.back() + PaddedSize(rows.lengths, width));
  division_.Run([&](Portion portion) {
    const size_t first = firsts[portion.index];
    const auto fill = [&](std::span<T> values, size_t each, T value) {
      if (values.empty()) return;
      std::ranges::fill(
          values.first(each * firsts[portion.index + 1]).subspan(each * first),
          value);
    };
    fill(extras.offsets, 2, 0);
    fill(extras.word_ids, 1, -1);
    fill(extras.sequence_ids, 1, -1);
    WriteRows(portions_[portion.index], first, width, inputs, extras);
  });
}

template <typename T>
void Windows::WriteRows(const Rows& rows, size_t first, size_t width,
                        ModelInputs<T> inputs, Extras<T> extras) const {
  const std::span<const TextLocation> locations = rows.locations.span();
  const size_t start = options_.with_special_tokens ? 1 : 0;
  const size_t between = start * (special_.double_separator ? 2 : 1);
  std::vector<std::span<const int32_t>> segments(segment_count_);
  std::vector<int32_t> prefixed;
  for (size_t row = 0; row < rows.lengths.size(); ++row) {
    const Range prefix = rows.prefixes.empty() ? Range{} : rows.prefixes[row];
    for (size_t i = 0, out = first + start + prefix.size; i < segment_count_;
         ++i, out += between) {
      const auto [begin, size] = rows.ranges[row * segment_count_ + i];
      segments[i] = rows.ids.span().subspan(begin, size);
      for (size_t piece = begin; piece < begin + size; ++piece, ++out) {
        if (!extras.sequence_ids.empty())
          extras.sequence_ids[out] = static_cast<T>(i);
        if (!extras.word_ids.empty())
          extras.word_ids[out] = locations[piece].word;
        if (extras.offsets.empty()) continue;
        extras.offsets[2 * out] = static_cast<T>(locations[piece].begin);
        extras.offsets[2 * out + 1] = static_cast<T>(locations[piece].end);
      }
    }
    if (prefix.size > 0) {
      const auto ids = rows.ids.span().subspan(prefix.begin, prefix.size);
      prefixed.assign(ids.begin(), ids.end());
      prefixed.insert(prefixed.end(), segments[0].begin(), segments[0].end());
      segments[0] = prefixed;
    }
    const size_t size = std::max<size_t>(width, rows.lengths[row]);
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
