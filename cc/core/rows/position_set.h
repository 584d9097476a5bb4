#ifndef BERTPREP_CC_CORE_ROWS_POSITION_SET_H_
#define BERTPREP_CC_CORE_ROWS_POSITION_SET_H_

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace bertprep {

// A bit set of a row's positions. It sorts them with no comparison to
// mispredict.
class PositionSet {
 public:
  // Makes room for a row of `length`. The set must be empty.
  void Reserve(size_t length) {
    word_count_ = (length + 63) / 64;
    if (words_.size() < word_count_) words_.resize(word_count_);
  }

  void Add(size_t position) {
    words_[position / 64] |= uint64_t{1} << position % 64;
  }

  // Empties the set into `positions`, in rising order. Returns their count.
  template <typename T>
  size_t MoveTo(std::span<T> positions) {
    size_t count = 0;
    for (size_t i = 0; i < word_count_; ++i) {
      for (uint64_t bits = std::exchange(words_[i], 0); bits != 0;
           bits &= bits - 1) {
        positions[count++] = static_cast<T>(i * 64 + std::countr_zero(bits));
      }
    }
    return count;
  }

 private:
  std::vector<uint64_t> words_;
  size_t word_count_ = 0;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_ROWS_POSITION_SET_H_
