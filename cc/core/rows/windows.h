#ifndef BERTPREP_CC_CORE_ROWS_WINDOWS_H_
#define BERTPREP_CC_CORE_ROWS_WINDOWS_H_

// Makes rows for fine-tuning. Their number and width are known only once the
// texts are read, and each token can come with its offsets, word and segment. A
// window is one of the overlapping rows that a long text is divided into.
//
//   const Windows windows(compiled, segments, options, threads);
//   const size_t width = windows.Width(buckets, 8);
//   ... allocate windows.ValueCount(width) values for each output ...
//   windows.Write(width, inputs, extras);

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cc/core/base/buffer.h"
#include "cc/core/base/threads.h"
#include "cc/core/base/utf8.h"
#include "cc/core/rows/row_builder.h"
#include "cc/core/tokenizer/compiled_vocab.h"

namespace bertprep {

// A length limit on each segment that would otherwise stay whole, such as a
// question: a segment that is repeated in every row of a long example, or that
// kOnlyFirst or kOnlySecond does not trim.
struct QueryCut {
  size_t length;
  // Whether to limit only an example that would otherwise be refused.
  bool only_to_fit;
};

struct WindowOptions {
  RowOptions rows;
  // If set, one segment is spread over several rows, which overlap by this many
  // pieces. That is the first segment under kOnlyFirst, and otherwise the last.
  // The other segments are repeated in each row.
  std::optional<size_t> stride = std::nullopt;
  // With a stride: the most rows for one example. Any further text is dropped.
  std::optional<size_t> max_windows = std::nullopt;
  std::optional<QueryCut> query_cut = std::nullopt;
  // A prompt, such as "query: ". It is tokenized together with the first
  // segment, and begins that segment in every row. Its pieces have no offsets,
  // word id or sequence id.
  std::string prefix = {};
  // Whether byte-level BPE adds a space before each word of pre-split input.
  bool spaces_words = true;
  bool with_special_tokens = true;
  bool with_offsets = false;
  // Whether offsets count characters instead of bytes.
  bool counts_characters = false;
  bool with_word_ids = false;
  bool with_sequence_ids = false;
  bool with_truncated = false;
};

// Optional outputs for each token, which are empty unless the options ask for
// them. Special tokens and padding have -1, or zeros for their two offsets.
template <typename T>
struct Extras {
  std::span<T> offsets;
  std::span<T> word_ids;
  std::span<T> sequence_ids;
};

inline size_t RoundUp(size_t size, size_t multiple) {
  return (size + multiple - 1) / multiple * multiple;
}

class Windows {
 public:
  // Tokenizes and trims the batch. Refuses an example that cannot fit any row.
  Windows(const CompiledVocab& compiled, TextBatch segments,
          const WindowOptions& options, size_t threads = 1);

  // The example index and the unpadded length of each row.
  std::span<const int64_t> examples() const { return examples_; }
  std::span<const int64_t> lengths() const { return lengths_; }
  // With `with_truncated`: 1 for each row whose example has lost text.
  std::span<const int64_t> truncated() const { return truncated_; }

  // The first of `buckets` that holds the longest row, or else that row's
  // length, rounded up to a multiple of `step`.
  size_t Width(std::span<const int64_t> buckets, size_t step) const;

  // Returns how many values an output needs, if the rows lie end to end and
  // each row shorter than `width` is padded to it.
  size_t ValueCount(size_t width) const;
  template <typename T>
  void Write(size_t width, ModelInputs<T> inputs, Extras<T> extras) const;

 private:
  struct TextLocation {
    uint32_t begin;
    uint32_t end;
    int32_t word;
  };

  struct Range {
    size_t begin;
    size_t size;
  };

  // The rows made from the examples that one thread takes at a time.
  struct Rows {
    Buffer<int32_t> ids;
    // One for each id, if offsets or word ids are wanted.
    Buffer<TextLocation> locations;
    // A range of `ids` for each segment of each row.
    std::vector<Range> ranges;
    // The prefix's range of `ids` for each row, if the options have a prefix.
    std::vector<Range> prefixes;
    std::vector<int64_t> examples;
    std::vector<int64_t> lengths;
    std::vector<int64_t> truncated;
  };

  // One segment of an example.
  struct Texts {
    Words given;
    Words read;  // The given texts with the prefix before them.
    bool is_split;
  };

  Rows Read(const CompiledVocab& compiled, TextBatch given, TextBatch read,
            Portion portion) const;
  size_t PrefixCount(const SegmentStart& segment, bool is_alone) const;
  void AddLocations(const SegmentStart& segment, size_t prefix_count,
                    size_t count, const Texts& texts,
                    utf8::CharacterCounter& counter, Rows& out) const;
  bool Cut(size_t example, std::span<Range> ranges, size_t prefix_count,
           size_t budget) const;
  void CutQueries(std::span<int64_t> sizes, size_t cut, int64_t repeated,
                  size_t budget) const;
  void AddRows(size_t example, std::span<Range> ranges, size_t prefix_count,
               size_t budget, Rows& out) const;
  template <typename T>
  void WriteRows(const Rows& rows, size_t first, size_t width,
                 ModelInputs<T> inputs, Extras<T> extras) const;

  const VocabOptions& special_;
  const WindowOptions options_;
  const bool with_locations_;
  const size_t segment_count_;
  const size_t special_count_;
  const Division division_;
  std::vector<Rows> portions_;
  std::vector<int64_t> examples_;
  std::vector<int64_t> lengths_;
  std::vector<int64_t> truncated_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_ROWS_WINDOWS_H_
