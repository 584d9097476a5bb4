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

// The input of one segment of one example: a single text, or its split words.
using Words = std::span<const std::string_view>;

// The texts of one segment, such as the first of a pair, for a whole batch.
struct SegmentTexts {
  std::vector<std::string_view> texts;
  // If not empty, `texts` are words, and these valid row splits group them into
  // examples.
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

// The pieces tokenized so far from the start of one segment of a row.
struct SegmentStart {
  const Pieces* pieces = nullptr;
  // The offsets in `pieces` at which each text that was read begins, and the
  // end.
  std::span<const int64_t> splits;
  bool is_whole = false;  // Whether the segment was tokenized to its end.

  size_t size() const { return splits.back() - splits.front(); }
  std::span<const int32_t> ids() const {
    return pieces->ids.span().subspan(splits.front(), size());
  }
  std::span<const Origin> origins(size_t text) const {
    return pieces->origins.span().first(splits[text + 1]).subspan(splits[text]);
  }
};

// Tokenizes the prefixes of many rows' texts at once, since the Tokenizer is
// fastest on batches. It estimates from the texts' sizes how much of each a row
// will keep, and the caller asks for more where that was too little. It is not
// thread-safe.
class StartReader {
 public:
  // How many pieces the caller is likely to need from a row.
  struct Need {
    // The count for all segments together if `is_shared`, and otherwise for
    // each.
    int64_t pieces;
    // How the token count `pieces` is divided among the segments, if
    // `is_shared`.
    TrimStrategy trim;
    bool is_shared;
  };

  // With `are_words`, each text is one word of pre-split input; see
  // Tokenizer::TakeTextsAsWords.
  StartReader(const CompiledVocab& compiled, TextBatch texts, Portion rows,
              Need need, bool with_origins, bool are_words);

  // Advances to `row`. Call it for each of the constructor's `rows`, in order.
  void MoveTo(size_t row);

  // The pieces read so far for each segment of the current row.
  std::span<const SegmentStart> starts() const { return starts_; }

  // Reads more of a segment of the current row, until it has at least `count`
  // pieces or has ended.
  void Extend(size_t segment, size_t count);

 private:
  // The range of `batch_` that holds the texts of one segment of one row.
  struct Slice {
    size_t first;
    size_t count;
    bool has_last_text;
  };

  // The pieces of a segment that `Extend` had to tokenize again.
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
  // An estimate of bytes per piece. It starts at English's, and then follows
  // the texts.
  double bytes_a_piece_ = 5.2;

  size_t row_ = 0;
  std::vector<SegmentStart> starts_;
  std::vector<Reread> rereads_;
  std::vector<int64_t> shares_;

  // The batch of text prefixes that was last tokenized, and its pieces.
  std::vector<Slice> slices_;
  size_t next_slice_ = 0;
  std::vector<std::string_view> batch_;
  std::vector<size_t> reaches_;
  std::vector<int64_t> splits_;
  Pieces pieces_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_ROWS_START_READER_H_
