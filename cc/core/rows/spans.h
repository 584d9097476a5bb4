#ifndef BERTPREP_CC_CORE_ROWS_SPANS_H_
#define BERTPREP_CC_CORE_ROWS_SPANS_H_

// Chooses runs of pieces or of words to mask, as SpanBERT and ALBERT do. The
// order of the random draws fixes every seeded result, so it may not change.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "cc/core/base/random.h"
#include "cc/core/rows/mask.h"

namespace bertprep {

// Refuses weights that give no length a chance. There may be none at all.
void CheckSpanLengths(std::span<const double> weights);

// Not for two threads.
class SpanChooser {
 public:
  // weights[i] is the weight of spans of i + 1 items.
  explicit SpanChooser(std::span<const double> weights);

  // Draws spans of `items`, which rise, until they hold `size` pieces or no
  // further item fits; the last may be cut short. A span has no gap, and while
  // there is room it touches no other, since two that touch look like one.
  // The result is in no order, and valid until the next call.
  std::span<Item> Choose(std::span<const Item> items, size_t size,
                         Random& random);

 private:
  size_t DrawLength(Random& random) const;
  bool PlaceApart(size_t length, Random& random);
  bool PlaceAnywhere(size_t length, Random& random);
  bool IsJoined(size_t item) const;
  size_t SizeOf(size_t first, size_t end) const;
  void Take(size_t first, size_t end);

  std::vector<double> sums_;  // Of the weights, up to each length.
  std::span<const Item> items_;
  size_t room_ = 0;
  std::vector<uint8_t> is_taken_;
  std::vector<uint32_t> untried_;  // By PlaceAnywhere, which fills it.
  bool is_crowded_ = false;
  std::vector<Item> spans_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_ROWS_SPANS_H_
