#ifndef BERTPREP_CC_CORE_PACKING_DOCUMENTS_H_
#define BERTPREP_CC_CORE_PACKING_DOCUMENTS_H_

// The input of packing. Packing sees the lengths of sentences and never their
// ids, so a skipped example costs no copy and reads no page of a store's ids.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "cc/core/base/random.h"

namespace bertprep {

// A range of consecutive ids: the position of the first, and their count.
struct Run {
  int64_t begin;
  size_t size;

  int64_t end() const { return begin + static_cast<int64_t>(size); }
  Run First(size_t count) const { return {begin, count}; }
  Run After(size_t count) const { return {First(count).end(), size - count}; }
};

// One document, which has at least one sentence. No sentence is empty.
class Sentences {
 public:
  // Sentence i lies from `base + splits[i]` up to `base + splits[i + 1]`.
  explicit Sentences(std::span<const int64_t> splits, int64_t base = 0)
      : splits_(splits), base_(base) {}

  size_t size() const { return splits_.size() - 1; }

  // The ids of the sentences from `begin` up to `end`. The size is never
  // negative, even if a store's file is overwritten while it is read.
  Run Ids(size_t begin, size_t end) const {
    const int64_t first = splits_[begin];
    return {base_ + first,
            static_cast<size_t>(std::max(first, splits_[end]) - first)};
  }

  // How many whole sentences from `begin` on have at most `room` ids together.
  size_t CountFitting(size_t begin, size_t room) const {
    // A block is counted without a branch, which would be mispredicted once in
    // every example.
    constexpr size_t kBlock = 12;
    const auto fits = [&](size_t end) {
      return static_cast<uint64_t>(splits_[end]) - splits_[begin] <= room;
    };
    size_t end = begin;
    while (end + kBlock <= size()) {
      size_t count = 0;
      for (size_t i = 1; i <= kBlock; ++i) count += fits(end + i) ? 1 : 0;
      end += count;
      if (count < kBlock) return end - begin;
    }
    while (end < size() && fits(end + 1)) ++end;
    return end - begin;
  }

 private:
  std::span<const int64_t> splits_;
  int64_t base_;
};

// Documents that are packed and shuffled together.
class TokenizedGroup {
 public:
  virtual ~TokenizedGroup() = default;

  virtual size_t size() const = 0;
  virtual Sentences operator[](size_t index) const = 0;

  // Draws a random document other than document `index`, for next-sentence
  // prediction. Refuses if there is none.
  virtual Sentences DrawPartner(size_t index, Random& random) const = 0;

  // Copies the ids in the range `run` to `out`. The range must come from one of
  // the group's documents, or from DrawPartner.
  virtual void CopyIds(Run run, int32_t* out) const = 0;

  // Returns the memory that holds the ids in the range `run`, for prefetching.
  virtual std::span<const std::byte> BytesOf(Run run) const = 0;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_PACKING_DOCUMENTS_H_
