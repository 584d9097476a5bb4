#ifndef BERTPREP_CC_CORE_ROWS_ROW_MASKER_H_
#define BERTPREP_CC_CORE_ROWS_ROW_MASKER_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "cc/core/base/random.h"
#include "cc/core/passes/row_backend.h"
#include "cc/core/rows/mask.h"
#include "cc/core/rows/ordinary_ids.h"
#include "cc/core/rows/position_set.h"
#include "cc/core/rows/spans.h"
#include "cc/core/rows/word_finder.h"
#include "cc/core/vocab/vocab.h"

namespace bertprep {

// A special word id, which means that WordFinder decides from the tokens
// whether this one starts a word.
inline constexpr int64_t kWordByMark = INT64_MAX;
// A special word id, which means that the token continues the previous word.
inline constexpr int64_t kWordJoined = INT64_MAX - 1;

struct MaskOptions {
  // With dense labels, the label of a position that the loss ignores.
  static constexpr int kIgnoredLabel = -100;

  int64_t max_predictions = 20;
  double mask_rate = 0.15;
  ReplacementRates replacement = {};
  bool whole_word = false;
  // Whether there is a label for every position of the row, instead of one for
  // each prediction.
  bool dense_labels = false;
  // The weights of spans of 1, 2, ... items (pieces, or whole words). If empty,
  // single items are masked.
  std::vector<double> span_lengths = {};
  // Whether the text was already split into words, so that an id that continues
  // a word carries the flag kJoinsWord.
  bool is_segmented = false;

  void Check() const;

  int64_t LabelWidth(int64_t max_seq_length) const {
    return dense_labels ? max_seq_length : max_predictions;
  }
};

// Outputs for one row, or for several rows end to end. A row has
// `max_predictions` positions and weights, and `LabelWidth` labels.
template <typename T>
struct Predictions {
  std::span<T> positions;
  std::span<T> labels;
  std::span<float> weights;
};

// Masks rows for BERT's masked language model. Not thread-safe.
class RowMasker {
 public:
  // Refuses bad options.
  RowMasker(const Vocab& vocab, const MaskOptions& options);

  // Masks a share `rate` of the first `length` ids of `row` in place. Those are
  // ids of the vocabulary, and the rest is padding. If there are `word_ids`,
  // neighbouring tokens with equal word ids make a word, and a token with a
  // negative one is never masked. T is int32_t or int64_t. Refuses a vocabulary
  // without a mask token, if one is needed.
  template <typename T>
  void Mask(std::span<T> row, size_t length, std::span<const int64_t> word_ids,
            double rate, Random random, Predictions<T> out);

 private:
  // What there is to choose from in a row.
  struct Candidates {
    std::span<const int32_t> positions;  // Those without a special token.
    // Whether each token continues a word. Empty if single pieces are masked.
    std::span<const uint8_t> continues;
    std::span<const int64_t> word_ids;
  };

  void ChoosePieces(std::span<int32_t> positions, size_t count, Random& random);
  std::span<Item> Choose(const Candidates& candidates, size_t count,
                         Random& random);
  std::span<Item> FindItems(const Candidates& candidates);

  const Vocab& vocab_;
  const MaskOptions options_;
  const RowBackend& backend_;
  OrdinaryIds ordinary_;
  SpanChooser spans_;
  WordFinder words_;
  std::vector<Item> items_;
  PositionSet chosen_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_ROWS_ROW_MASKER_H_
