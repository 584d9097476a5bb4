#ifndef BERTPREP_CC_CORE_PACKING_EXAMPLES_H_
#define BERTPREP_CC_CORE_PACKING_EXAMPLES_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace bertprep {

// Examples of one or two segments, without [CLS] and closing [SEP]. They point
// into the documents, so ids are copied only once, in their final order.
class Examples {
 public:
  explicit Examples(size_t segment_count) : segment_count_(segment_count) {}

  size_t size() const { return (segment_ends_.size() - 1) / segment_count_; }
  size_t segment_count() const { return segment_count_; }
  size_t id_count() const { return id_count_; }

  // Adds to the open segment. `ids` must outlive this.
  void Append(std::span<const int32_t> ids) {
    runs_.push_back(ids);
    id_count_ += ids.size();
  }
  void EndSegment() { segment_ends_.push_back(runs_.size()); }

  // Writes the examples that `order` lists, and the splits of their segments.
  void Write(std::span<const size_t> order, std::span<int32_t> ids,
             std::span<int64_t> splits) const {
    auto out = ids.begin();
    auto split = splits.begin();
    *split++ = 0;
    for (const size_t example : order) {
      for (size_t i = 0; i < segment_count_; ++i) {
        const size_t segment = example * segment_count_ + i;
        for (size_t run = segment_ends_[segment];
             run < segment_ends_[segment + 1]; ++run) {
          out = std::ranges::copy(runs_[run], out).out;
        }
        *split++ = out - ids.begin();
      }
    }
  }

  std::vector<bool> is_random_next;  // For each example of two segments.
  size_t kept_count = 0;  // The documents' ids that are used in their own turn.

 private:
  size_t segment_count_;
  size_t id_count_ = 0;
  std::vector<std::span<const int32_t>> runs_;
  std::vector<size_t> segment_ends_ = {0};
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_PACKING_EXAMPLES_H_
