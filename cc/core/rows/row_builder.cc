#include "cc/core/rows/row_builder.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "cc/core/base/error.h"
#include "cc/core/base/limits.h"

namespace bertprep {

void RowOptions::Check(size_t segment_count, bool double_separator) const {
  const size_t count = SpecialCount(segment_count, double_separator);
  if (std::cmp_less(max_seq_length, count)) {
    Refuse("max_seq_length=", max_seq_length, " leaves no room for [CLS] and ",
           count - 1, " [SEP]; use ", count, " or more.");
  }
  if (max_seq_length > kMaxRowLength) {
    Refuse("max_seq_length=", max_seq_length, " is past the limit; use ",
           kMaxRowLength, " or less.");
  }
  if (trim == TrimStrategy::kOnlySecond && segment_count < 2) {
    Refuse(R"(trim="only_second" needs a pair of texts; use "only_first".)");
  }
}

void CheckRowTokens(const VocabOptions& special) {
  if ((special.unk_id == kNoId && !special.ids_only) ||
      special.cls_id == kNoId || special.sep_id == kNoId) {
    Refuse("model inputs need a vocabulary with [UNK], [CLS] and [SEP].");
  }
}

RowBuilder::RowBuilder(const CompiledVocab& compiled, TrimStrategy trim,
                       int64_t budget, size_t segment_count, bool with_origins)
    : trim_(trim),
      budget_(budget),
      tokenizer_(compiled),
      segments_(segment_count),
      shares_(segment_count),
      kept_(segment_count) {
  if (budget < 0)
    Refuse("max_seq_length leaves no room for [CLS] and each [SEP].");
  for (Segment& segment : segments_) segment.pieces.with_origins = with_origins;
}

RowBuilder::Kept RowBuilder::TokenizeAndTrim(std::span<const Words> texts,
                                             size_t row) {
  if (trim_ == TrimStrategy::kOnlyFirst || trim_ == TrimStrategy::kOnlySecond) {
    ReadBesideWhole(texts, trim_ == TrimStrategy::kOnlyFirst ? 0 : 1,
                    budget_ + 1, row);
    ShareBudget(/*has_read_enough=*/true);
    return Keep();
  }
  ReadShares(texts);
  // Only an odd piece needs to know which text is the longer.
  if (trim_ == TrimStrategy::kLongestFirst && segments_.size() > 1 &&
      (segments_.size() > 2 || budget_ % 2 != 0)) {
    ReadUntilOneIsLongest(texts);
    ShareBudget(/*has_read_enough=*/true);
  }
  return Keep();
}

RowBuilder::Kept RowBuilder::TokenizeForWindows(std::span<const Words> texts,
                                                size_t row) {
  ReadBesideWhole(texts, WindowedSegment(trim_, segments_.size()),
                  Tokenizer::kNoLimit, row);
  for (size_t i = 0; i < segments_.size(); ++i)
    kept_[i] = segments_[i].pieces.ids.span();
  return kept_;
}

void RowBuilder::Read(size_t index, Words words, size_t limit) {
  auto& [pieces, text_ends, is_whole] = segments_[index];
  pieces.Truncate(0);
  text_ends.clear();
  for (size_t i = 0; i < words.size() && pieces.size() < limit; ++i) {
    tokenizer_.Tokenize(words[i], pieces, limit - pieces.size());
    if (pieces.with_origins) text_ends.push_back(pieces.size());
  }
  is_whole = pieces.size() < limit;
}

// Reads of each text only the share that it is sure to keep. A text that ends
// early frees budget for the others, so the shortest is read first; then the
// rest seldom have to be read twice.
void RowBuilder::ReadShares(std::span<const Words> texts) {
  for (Segment& segment : segments_) {
    segment.pieces.Truncate(0);
    segment.is_whole = false;
  }
  const auto size_of = [&](size_t i) {
    return texts[i].size() == 1 ? texts[i].front().size() : texts[i].size();
  };
  const auto shortest_unread = [&] {
    std::optional<size_t> shortest;
    for (size_t i = 0; i < segments_.size(); ++i) {
      if (!segments_[i].is_whole &&
          std::cmp_less(segments_[i].pieces.size(), shares_[i]) &&
          (!shortest || size_of(i) < size_of(*shortest))) {
        shortest = i;
      }
    }
    return shortest;
  };
  ShareBudget(/*has_read_enough=*/false);
  while (const std::optional<size_t> i = shortest_unread()) {
    Read(*i, texts[*i], shares_[*i]);
    if (segments_[*i].is_whole) ShareBudget(/*has_read_enough=*/false);
  }
}

void RowBuilder::ReadUntilOneIsLongest(std::span<const Words> texts) {
  if (std::ranges::all_of(segments_, &Segment::is_whole)) return;
  size_t limit = budget_ + 1;
  do {
    for (size_t i = 0; i < segments_.size(); ++i) {
      if (!segments_[i].is_whole) Read(i, texts[i], limit);
    }
    limit *= 4;
  } while (std::ranges::count(segments_, false, &Segment::is_whole) > 1);
}

// Reads `limit` pieces of the segment that may be `cut`.
void RowBuilder::ReadBesideWhole(std::span<const Words> texts, size_t cut,
                                 size_t limit, size_t row) {
  size_t needed = 0;
  for (size_t i = 0; i < segments_.size(); ++i) {
    Read(i, texts[i], i == cut ? limit : budget_ + 1);
    needed += std::min(segments_[i].pieces.size(), i == cut ? 1 : SIZE_MAX);
  }
  if (std::cmp_greater(needed, budget_)) {
    Refuse("row ", row, " has no room for its text ", cut + 1,
           " beside what must stay whole; ",
           "use a larger max_seq_length, or shorten the others.");
  }
}

// Until enough is read, takes a text that has not ended to be long enough for
// any share.
void RowBuilder::ShareBudget(bool has_read_enough) {
  for (size_t i = 0; i < segments_.size(); ++i) {
    const auto length = static_cast<int64_t>(segments_[i].pieces.size());
    shares_[i] = has_read_enough || segments_[i].is_whole ? length : budget_;
  }
  Trim(trim_, budget_, shares_);
}

RowBuilder::Kept RowBuilder::Keep() {
  for (size_t i = 0; i < segments_.size(); ++i) {
    kept_[i] = segments_[i].pieces.ids.span().first(shares_[i]);
  }
  return kept_;
}

}  // namespace bertprep
