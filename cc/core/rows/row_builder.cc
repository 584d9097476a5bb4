#include "cc/core/rows/row_builder.h"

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
}

void CheckRowTokens(const VocabOptions& special) {
  if ((special.unk_id == kNoId && !special.ids_only) ||
      special.cls_id == kNoId || special.sep_id == kNoId) {
    Refuse("model inputs need a vocabulary with [UNK], [CLS] and [SEP].");
  }
}

RowBuilder::RowBuilder(const CompiledVocab& compiled, const RowOptions& options,
                       size_t segment_count)
    : trim_(options.trim),
      tokenizer_(compiled),
      segments_(segment_count),
      shares_(segment_count),
      kept_(segment_count) {
  const bool doubles = compiled.vocab.options().double_separator;
  options.Check(segment_count, doubles);
  budget_ = options.max_seq_length -
            static_cast<int64_t>(SpecialCount(segment_count, doubles));
}

// Reads of each text only the share that it is sure to keep. A text that ends
// early frees budget for the others, so the shortest is read first; then the
// rest seldom have to be read twice.
std::span<const std::span<const int32_t>> RowBuilder::TokenizeAndTrim(
    std::span<const std::string_view> texts) {
  for (Segment& segment : segments_) {
    segment.pieces.Truncate(0);
    segment.is_whole = false;
  }
  const auto shortest_unread = [&] {
    std::optional<size_t> shortest;
    for (size_t i = 0; i < segments_.size(); ++i) {
      if (std::cmp_less(segments_[i].pieces.size(), shares_[i]) &&
          (!shortest || texts[i].size() < texts[*shortest].size())) {
        shortest = i;
      }
    }
    return shortest;
  };
  ShareBudget();
  while (const std::optional<size_t> i = shortest_unread()) {
    Segment& segment = segments_[*i];
    segment.pieces.Truncate(0);
    tokenizer_.Tokenize(texts[*i], segment.pieces, shares_[*i]);
    segment.is_whole = std::cmp_less(segment.pieces.size(), shares_[*i]);
    if (segment.is_whole) ShareBudget();
  }
  for (size_t i = 0; i < segments_.size(); ++i) {
    kept_[i] = segments_[i].pieces.ids.span().first(shares_[i]);
  }
  return kept_;
}

// Takes a text not yet read to its end to be long enough for any share.
void RowBuilder::ShareBudget() {
  for (size_t i = 0; i < segments_.size(); ++i) {
    const auto length = static_cast<int64_t>(segments_[i].pieces.size());
    shares_[i] = segments_[i].is_whole ? length : budget_;
  }
  Trim(trim_, budget_, shares_);
}

}  // namespace bertprep
