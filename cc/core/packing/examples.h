#ifndef BERTPREP_CC_CORE_PACKING_EXAMPLES_H_
#define BERTPREP_CC_CORE_PACKING_EXAMPLES_H_

#include <cstddef>
#include <span>
#include <vector>

#include "cc/core/packing/documents.h"

namespace bertprep {

// Placeholder ranges that stand for [SEP], and for [SEP] [CLS], between two
// documents of an example.
inline constexpr Run kSep = {-2, 1};
inline constexpr Run kSepAndCls = {-2, 2};

// Examples of one or two segments, each held as ranges of a group's ids. The
// examples have no opening [CLS] and no closing [SEP].
class ExampleRuns {
 public:
  explicit ExampleRuns(size_t segment_count) : segment_count_(segment_count) {}

  size_t size() const { return (segment_ends_.size() - 1) / segment_count_; }
  size_t segment_count() const { return segment_count_; }
  size_t id_count() const { return id_count_; }
  size_t IdCount(size_t example) const {
    return id_ends_[(example + 1) * segment_count_] -
           id_ends_[example * segment_count_];
  }

  std::span<const Run> Segment(size_t example, size_t index) const {
    const size_t segment = example * segment_count_ + index;
    return std::span(runs_)
        .first(segment_ends_[segment + 1])
        .subspan(segment_ends_[segment]);
  }

  // Adds the range of ids `run` to the segment that is being built.
  void Append(Run run) {
    id_count_ += run.size;
    if (runs_.size() > segment_ends_.back() && run.begin > 0 &&
        runs_.back().end() == run.begin) {
      runs_.back().size += run.size;
    } else {
      runs_.push_back(run);
    }
  }
  void EndSegment() {
    segment_ends_.push_back(runs_.size());
    id_ends_.push_back(id_count_);
  }

  // For each pair: whether its second segment does not follow its first.
  std::vector<bool> labels;
  // How many of the documents' ids are used, not counting second segments that
  // were drawn from a random document.
  size_t kept_count = 0;

 private:
  size_t segment_count_;
  size_t id_count_ = 0;
  std::vector<Run> runs_;
  std::vector<size_t> segment_ends_ = {0};
  // The cumulative count of ids at each segment's end.
  std::vector<size_t> id_ends_ = {0};
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_PACKING_EXAMPLES_H_
