#ifndef BERTPREP_CC_CORE_ROWS_SPANS_H_
#define BERTPREP_CC_CORE_ROWS_SPANS_H_

// Chooses spans of pieces or of words to mask, as SpanBERT and ALBERT do.
// Seeded results depend on the order of the random draws, so that order must
// not change.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "cc/core/base/random.h"
#include "cc/core/rows/mask.h"

namespace bertprep {

// Refuses too many weights, a negative one, and a sum that is zero or not
// finite. An empty list is valid, and means no spans.
void CheckSpanLengths(std::span<const double> weights);

// Draws the spans to mask in one row at a time. It is not thread-safe.
class SpanChooser {
 public:
  // weights[i] is the weight of spans of i + 1 items.
  explicit SpanChooser(std::span<const double> weights);

  // Draws spans of `items`, which must be in ascending order, until they cover
  // `size` pieces or no further item fits. The last span may be cut short. A
  // span is contiguous, and touches no other while there is room, since two
  // that touch look like one. The result is unordered, and valid until the next
  // call.
  std::span<Item> Choose(std::span<const Item> items, size_t size,
                         Random& random);

 private:
  size_t DrawLength(Random& random) const;
  bool PlaceApart(size_t length, Random& random);
  bool PlaceAnywhere(size_t length, Random& random);
  bool IsJoined(size_t item) const;
  size_t SizeOf(size_t first, size_t end) const;
  void Take(size_t first, size_t end);

  // The cumulative sums of the weights, for sampling a length.
  std::vector<double> sums_;
  std::span<const Item> items_;
  size_t room_ = 0;
  std::vector<uint8_t> is_taken_;
  // The items that PlaceAnywhere has not yet tried as the start of a span.
  std::vector<uint32_t> untried_;
  bool is_crowded_ = false;
  std::vector<Item> spans_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_ROWS_SPANS_H_
