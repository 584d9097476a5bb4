#ifndef BERTPREP_CC_CORE_ROWS_START_READER_H_
#define BERTPREP_CC_CORE_ROWS_START_READER_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "cc/core/base/threads.h"
#include "cc/core/rows/trim.h"
#include "cc/core/text/pieces.h"
#include "cc/core/tokenizer/compiled_vocab.h"
#include "cc/core/tokenizer/tokenizer.h"

namespace bertprep {

// The texts of one segment of a row: one, or each of its words.
using Words = std::span<const std::string_view>;

// One segment of every example.
struct SegmentTexts {
  std::vector<std::string_view> texts;
  // If there are any, `texts` are words, and these valid splits divide them.
  std::span<const int64_t> word_splits = {};

  size_t size() const {
    return word_splits.empty() ? texts.size() : word_splits.size() - 1;
  }
  Words operator[](size_t example) const {
    if (word_splits.empty()) return Words(texts).subspan(example, 1);
    return Words(texts)
        .first(word_splits[example + 1])
        .subspan(word_splits[example]);
  }
};

using TextBatch = std::span<const SegmentTexts>;

// The leading pieces of one segment of a row.
struct SegmentStart {
  const Pieces* pieces = nullptr;
  std::span<const int64_t> splits;  // Of `pieces`, by the texts that were read.
  bool is_whole = false;            // The segment has no pieces but these.

  size_t size() const { return splits.back() - splits.front(); }
  std::span<const int32_t> ids() const {
    return pieces->ids.span().subspan(splits.front(), size());
  }
  std::span<const Origin> origins(size_t text) const {
    return pieces->origins.span().first(splits[text + 1]).subspan(splits[text]);
  }
};

// Tokenizes the starts of many rows at once, since the Tokenizer is fast on
// batches. It guesses from the texts' sizes how much of each a row will keep,
// and the caller asks for more where that was too little. Not for two threads.
class StartReader {
 public:
  // What the caller is likely to need of a row.
  struct Need {
    int64_t pieces;     // Of all its segments, or of each.
    TrimStrategy trim;  // How they share those, if they do.
    bool is_shared;
  };

  // See Tokenizer::TakeTextsAsWords for `are_words`.
  StartReader(const CompiledVocab& compiled, TextBatch texts, Part rows,
              Need need, bool with_origins, bool are_words);

  // Moves to `row`, which is the first of `rows` or follows the last call's.
  void MoveTo(size_t row);

  // One for each segment of that row.
  std::span<const SegmentStart> starts() const { return starts_; }

  // Makes a segment of that row whole, or gives it at least `count` pieces.
  void Extend(size_t segment, size_t count);

 private:
  // A segment of a row, among the texts of the batch.
  struct Slice {
    size_t first;
    size_t count;
    bool has_last_text;
  };

  // Holds a segment that was read again.
  struct Reread {
    Pieces pieces;
    std::vector<int64_t> splits;
  };

  void ReadBatch();
  size_t AddRow(size_t row, int64_t bytes);

  const TextBatch texts_;
  const size_t end_row_;
  const Need need_;
  Tokenizer tokenizer_;
  double bytes_a_piece_ = 5.2;  // As in English, until the texts show theirs.

  size_t row_ = 0;
  std::vector<SegmentStart> starts_;
  std::vector<Reread> rereads_;
  std::vector<int64_t> shares_;

  // The batch.
  std::vector<Slice> slices_;
  size_t next_slice_ = 0;
  std::vector<std::string_view> batch_;
  std::vector<size_t> reaches_;
  std::vector<int64_t> splits_;
  Pieces pieces_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_ROWS_START_READER_H_
