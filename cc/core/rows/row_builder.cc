#include "cc/core/rows/row_builder.h"

#include <algorithm>
#include <utility>

#include "cc/core/base/error.h"
#include "cc/core/base/limits.h"

namespace bertprep {
namespace {

bool CutsOnlyOne(TrimStrategy trim) {
  return trim == TrimStrategy::kOnlyFirst || trim == TrimStrategy::kOnlySecond;
}

// Whether trimming must know which text is longer, even if both overflow. For a
// pair with an even budget it need not, since each then gets half.
bool ComparesLengths(const RowBuilder::Options& options, size_t segment_count) {
  return options.trim == TrimStrategy::kLongestFirst && segment_count > 1 &&
         (segment_count > 2 || options.budget % 2 != 0);
}

StartReader::Need NeedOf(const RowBuilder::Options& options,
                         size_t segment_count) {
  if (options.budget < 0) {
    Refuse("max_seq_length leaves no room for [CLS] and each [SEP].");
  }
  if (options.has_windows)
    return {static_cast<int64_t>(options.most_pieces), options.trim, false};
  return {
      options.budget, options.trim,
      !CutsOnlyOne(options.trim) && !ComparesLengths(options, segment_count)};
}

}  // namespace

void RowOptions::Check(size_t segment_count,
                       const RowTemplate& row_template) const {
  const size_t count = row_template.SpecialCount(segment_count);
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

size_t CommonSize(TextBatch segments) {
  if (segments.empty()) Refuse("there is no text; give one segment or more.");
  const size_t rows = segments.front().size();
  for (const SegmentTexts& texts : segments) {
    if (texts.size() != rows) {
      Refuse("the segments have ", rows, " and ", texts.size(),
             " texts; give each the same batch size.");
    }
  }
  return rows;
}

RowBuilder::RowBuilder(const CompiledVocab& compiled, TextBatch texts,
                       Portion rows, const Options& options)
    : options_(options),
      reader_(compiled, texts, rows, NeedOf(options, texts.size()),
              options.with_origins,
              options.spaces_words && !texts.front().word_splits.empty()),
      shares_(texts.size()),
      kept_(texts.size()) {}

std::span<const std::span<const int32_t>> RowBuilder::Build(size_t row) {
  const size_t count = kept_.size();
  reader_.MoveTo(row);
  if (options_.has_windows) {
    const size_t most = options_.most_pieces;
    ReadBesideWhole(WindowedSegment(options_.trim, count), most, row);
    for (size_t i = 0; i < count; ++i)
      kept_[i] = segment(i).ids().first(std::min(segment(i).size(), most));
    return kept_;
  }
  if (CutsOnlyOne(options_.trim)) {
    ReadBesideWhole(options_.trim == TrimStrategy::kOnlyFirst ? 0 : 1,
                    options_.budget + 1, row);
    ShareBudget(/*has_read_enough=*/true);
  } else if (ComparesLengths(options_, count)) {
    ReadUntilOneIsLongest();
    ShareBudget(/*has_read_enough=*/true);
  } else {
    ReadShares();
  }
  for (size_t i = 0; i < count; ++i) {
    kept_[i] = segment(i).ids().first(shares_[i]);
  }
  return kept_;
}

// Tokenizes only as much of each text as its share of the budget. A text that
// ends early frees budget for the others, so the shares are then computed
// again.
void RowBuilder::ReadShares() {
  for (bool has_ended = true; has_ended;) {
    ShareBudget(/*has_read_enough=*/false);
    has_ended = false;
    for (size_t i = 0; i < shares_.size() && !has_ended; ++i) {
      reader_.Extend(i, shares_[i]);
      has_ended = std::cmp_less(segment(i).size(), shares_[i]);
    }
  }
}

// Reads ever more of each text, until all but one have ended.
void RowBuilder::ReadUntilOneIsLongest() {
  for (size_t count = options_.budget + 1;; count *= 4) {
    size_t long_ones = 0;
    for (size_t i = 0; i < shares_.size(); ++i) {
      reader_.Extend(i, count);
      long_ones += segment(i).size() >= count ? 1 : 0;
    }
    if (long_ones <= 1) return;
  }
}

// Reads `count` pieces of segment `cut`, and all of the other segments, which
// must not be trimmed. Refuses the row if those leave `cut` no room.
void RowBuilder::ReadBesideWhole(size_t cut, size_t count, size_t row) {
  const size_t too_many =
      std::min<size_t>(options_.budget + 1, options_.most_pieces);
  size_t needed = 0;
  for (size_t i = 0; i < shares_.size(); ++i) {
    reader_.Extend(i, i == cut ? count : too_many);
    needed += std::min(segment(i).size(), i == cut ? 1 : SIZE_MAX);
  }
  if (std::cmp_greater(needed, options_.budget)) {
    Refuse("row ", row, " has no room for its text ", cut + 1,
           " beside what must stay whole; ",
           "use a larger max_seq_length, or shorten the others.");
  }
}

// Divides the budget among the segments. Unless `has_read_enough`, a text that
// is not fully read is assumed to be long enough for any share.
void RowBuilder::ShareBudget(bool has_read_enough) {
  int64_t total = 0;
  for (size_t i = 0; i < shares_.size(); ++i) {
    total += shares_[i] = has_read_enough || segment(i).is_whole
                              ? static_cast<int64_t>(segment(i).size())
                              : options_.budget;
  }
  if (total > options_.budget) Trim(options_.trim, options_.budget, shares_);
}

}  // namespace bertprep
