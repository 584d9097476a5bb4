#ifndef BERTPREP_CC_CORE_VOCAB_ROW_TEMPLATE_H_
#define BERTPREP_CC_CORE_VOCAB_ROW_TEMPLATE_H_

#include <cstddef>
#include <cstdint>

namespace bertprep {

inline constexpr int32_t kNoId = -1;

// How a model's rows are laid out: [CLS], and each segment with its [SEP].
struct RowTemplate {
  int32_t cls_id = kNoId;
  int32_t sep_id = kNoId;
  bool double_separator = false;  // Two [SEP] stand between segments.
  bool number_segments = true;    // Otherwise every segment id is 0.

  // How many special tokens a row of so many segments has.
  size_t SpecialCount(size_t segments) const {
    return double_separator ? 2 * segments : segments + 1;
  }
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_VOCAB_ROW_TEMPLATE_H_
