#include "cc/core/rows/start_reader.h"

#include <algorithm>
#include <numeric>

namespace bertprep {
namespace {

// Enough to fill the tokenizer's working buffer (Window) several times, and
// small enough for the CPU's cache.
constexpr size_t kBatchBytes = size_t{8} * Window::kCapacity;
// Read more than the estimate: tokenizing a segment again costs more than many
// spare bytes.
constexpr double kMargin = 1.2;
constexpr int64_t kSparePieces = 8;
// Caps the estimate, or text with no pieces would make later rows be read
// whole.
constexpr double kMaxBytesAPiece = 32;

}  // namespace

StartReader::StartReader(const CompiledVocab& compiled, TextBatch texts,
                         Portion rows, Need need, bool with_origins,
                         bool are_words)
    : texts_(texts),
      end_row_(rows.end),
      need_(need),
      tokenizer_(compiled),
      starts_(texts.size()),
      shares_(texts.size()),
      pieces_{.with_origins = with_origins} {
  if (are_words) tokenizer_.TakeTextsAsWords();
}

void StartReader::MoveTo(size_t row) {
  row_ = row;
  if (next_slice_ == slices_.size()) ReadBatch();
  for (SegmentStart& start : starts_) {
    const auto [first, count, has_last_text] = slices_[next_slice_++];
    const size_t last = first + count - 1;
    start = {
        &pieces_, std::span(splits_).subspan(first, count + 1),
        has_last_text && (count == 0 || reaches_[last] == batch_[last].size())};
  }
}

void StartReader::Extend(size_t segment, size_t count) {
  SegmentStart& start = starts_[segment];
  if (start.is_whole || start.size() >= count) return;
  rereads_.resize(starts_.size());
  auto& [pieces, splits] = rereads_[segment];
  pieces.with_origins = pieces_.with_origins;
  pieces.Truncate(0);
  splits.assign(1, 0);
  for (const std::string_view text : texts_[segment][row_]) {
    if (pieces.size() == count) break;
    tokenizer_.Tokenize(text, pieces, count - pieces.size());
    splits.push_back(static_cast<int64_t>(pieces.size()));
  }
  start = {&pieces, splits, pieces.size() < count};
}

void StartReader::ReadBatch() {
  slices_.clear();
  batch_.clear();
  reaches_.clear();
  pieces_.Truncate(0);
  next_slice_ = 0;
  const auto row_bytes =
      static_cast<int64_t>(kMargin * bytes_a_piece_ *
                           static_cast<double>(need_.pieces + kSparePieces));
  for (size_t row = row_, bytes = 0; row < end_row_ && bytes < kBatchBytes;) {
    bytes += AddRow(row++, row_bytes);
  }
  splits_.resize(batch_.size() + 1);
  tokenizer_.TokenizeStarts(batch_, reaches_, pieces_, splits_);
  if (pieces_.size() == 0) return;
  const auto read = std::reduce(reaches_.begin(), reaches_.end(), size_t{0});
  bytes_a_piece_ =
      std::min(static_cast<double>(read) / static_cast<double>(pieces_.size()),
               kMaxBytesAPiece);
}

// Adds a row to the batch, sharing `bytes` among its segments as trimming will
// share the pieces. Returns the bytes added, counting a separator for each
// text.
size_t StartReader::AddRow(size_t row, int64_t bytes) {
  int64_t total = 0;
  for (size_t i = 0; i < texts_.size(); ++i) {
    int64_t size = 0;
    for (const std::string_view text : texts_[i][row]) {
      size += std::ssize(text) + 1;
    }
    total += shares_[i] = std::min(size, bytes);
  }
  if (need_.is_shared && total > bytes) Trim(need_.trim, bytes, shares_);

  size_t added = 1;
  for (size_t i = 0; i < texts_.size(); ++i) {
    const Words words = texts_[i][row];
    size_t count = 0;
    for (int64_t left = shares_[i]; left > 0; ++count) {
      batch_.push_back(words[count]);
      reaches_.push_back(left);
      left -= std::ssize(words[count]) + 1;
    }
    slices_.push_back({batch_.size() - count, count, count == words.size()});
    added += shares_[i];
  }
  return added;
}

}  // namespace bertprep
