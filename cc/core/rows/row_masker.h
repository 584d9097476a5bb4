#ifndef BERTPREP_CC_CORE_ROWS_ROW_MASKER_H_
#define BERTPREP_CC_CORE_ROWS_ROW_MASKER_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "cc/core/base/random.h"
#include "cc/core/rows/mask.h"
#include "cc/core/vocab/vocab.h"

namespace bertprep {

struct MaskOptions {
  // The label that losses skip, where labels stand beside the ids.
  static constexpr int kIgnoredLabel = -100;

  int64_t max_predictions = 20;
  double mask_rate = 0.15;
  ReplacementRates replacement = {};
  bool whole_word = false;
  // A label for every position of the row, and not one for each prediction.
  bool dense_labels = false;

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
  // Refuses bad options, and a vocabulary without a mask token that they need.
  RowMasker(const Vocab& vocab, const MaskOptions& options);

  // Masks `ids` in place: a row of the vocabulary's ids, without its padding.
  // T is int32_t or int64_t.
  template <typename T>
  void Mask(std::span<T> ids, Random random, Predictions<T> out);

 private:
  template <typename T>
  std::span<Item> FindItems(std::span<const T> ids);
  std::span<const uint32_t> SortedPositions(std::span<const Item> items,
                                            size_t length);

  const Vocab& vocab_;
  const MaskOptions options_;
  std::vector<Item> items_;
  std::vector<uint64_t> chosen_bits_;
  std::vector<uint32_t> positions_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_ROWS_ROW_MASKER_H_
