#ifndef BERTPREP_CC_CORE_VOCAB_ROW_TEMPLATE_H_
#define BERTPREP_CC_CORE_VOCAB_ROW_TEMPLATE_H_

#include <cstddef>
#include <cstdint>

namespace bertprep {

inline constexpr int32_t kNoId = -1;

// The layout of a model's rows: [CLS], and then each segment followed by [SEP].
struct RowTemplate {
  int32_t cls_id = kNoId;
  int32_t sep_id = kNoId;
  // Whether two [SEP] separate segments, as in RoBERTa.
  bool double_separator = false;
  // Whether segment ids count from 0 up. If not, they are all 0.
  bool number_segments = true;

  // Returns how many special tokens a row of `segments` segments has.
  size_t SpecialCount(size_t segments) const {
    return double_separator ? 2 * segments : segments + 1;
  }
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_VOCAB_ROW_TEMPLATE_H_
