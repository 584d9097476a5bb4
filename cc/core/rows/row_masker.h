#ifndef BERTPREP_CC_CORE_ROWS_ROW_MASKER_H_
#define BERTPREP_CC_CORE_ROWS_ROW_MASKER_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "cc/core/base/random.h"
#include "cc/core/rows/mask.h"
#include "cc/core/rows/spans.h"
#include "cc/core/rows/word_finder.h"
#include "cc/core/vocab/vocab.h"

namespace bertprep {

// A word id for a token whose word the WordFinder is to tell.
inline constexpr int64_t kWordByMark = INT64_MAX;
// A word id for a token that goes on with the word before it in any case.
inline constexpr int64_t kWordJoined = INT64_MAX - 1;

struct MaskOptions {
  // The label that losses skip, where labels stand beside the ids.
  static constexpr int kIgnoredLabel = -100;

  int64_t max_predictions = 20;
  double mask_rate = 0.15;
  ReplacementRates replacement = {};
  bool whole_word = false;
  // A label for every position of the row, and not one for each prediction.
  bool dense_labels = false;
  // The weights of spans of 1, 2, ... items. Without any, items go one by one.
  std::vector<double> span_lengths = {};
  bool is_segmented = false;  // Ids may carry kJoinsWord.

  void Check() const;

  int64_t LabelWidth(int64_t max_seq_length) const {
    return dense_labels ? max_seq_length : max_predictions;
  }
};

// One row of `max_predictions` values each, or several rows end to end.
// A row of labels has `LabelWidth` values.
template <typename T>
struct Predictions {
  std::span<T> positions;
  std::span<T> labels;
  std::span<float> weights;
};

// Masks rows for BERT's masked language model. Not for two threads.
class RowMasker {
 public:
  // Refuses bad options.
  RowMasker(const Vocab& vocab, const MaskOptions& options);

  // Masks a share `rate` of `ids` in place: a row of the vocabulary's ids,
  // without its padding. If there are `word_ids`, equal neighbours among them
  // make a word, and a negative one is never masked. T is int32_t or int64_t.
  // Refuses a vocabulary without a mask token that it needs.
  template <typename T>
  void Mask(std::span<T> ids, std::span<const int64_t> word_ids, double rate,
            Random random, Predictions<T> out);

 private:
  template <typename T>
  std::span<Item> Choose(std::span<const T> ids,
                         std::span<const int64_t> word_ids, size_t count,
                         Random& random);
  template <typename T>
  std::span<Item> FindItems(std::span<const T> ids,
                            std::span<const int64_t> word_ids);
  std::span<const uint32_t> SortedPositions(std::span<const Item> items,
                                            size_t length);

  const Vocab& vocab_;
  const MaskOptions options_;
  SpanChooser spans_;
  WordFinder words_;
  std::vector<Item> items_;
  std::vector<uint64_t> chosen_bits_;
  std::vector<uint32_t> positions_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_ROWS_ROW_MASKER_H_
