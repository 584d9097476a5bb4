#ifndef BERTPREP_CC_CORE_ROWS_COMBINE_H_
#define BERTPREP_CC_CORE_ROWS_COMBINE_H_

#include <algorithm>
#include <cstddef>
#include <span>

namespace bertprep {

// Writes `start`, and then each segment followed by `separator`, to `out`, and
// the segment index of each value to `segment_ids`. `start` and `separator` may
// be empty. The outputs must be large enough. Returns the length written.
template <typename In, typename Out>
size_t Combine(std::span<const std::span<const In>> segments,
               std::span<const In> start, std::span<const In> separator,
               std::span<Out> out, std::span<Out> segment_ids) {
  size_t size = 0;
  const auto append = [&](std::span<const In> values, size_t segment) {
    std::ranges::copy(values, out.begin() + size);
    std::fill_n(segment_ids.begin() + size, values.size(), segment);
    size += values.size();
  };
  append(start, 0);
  for (size_t i = 0; i < segments.size(); ++i) {
    append(segments[i], i);
    append(separator, i);
  }
  return size;
}

// Fills `row` with `padding` after its first `size` values.
template <typename T>
void Pad(size_t size, T padding, std::span<T> row) {
  std::ranges::fill(row.subspan(size), padding);
}

// Writes ones for the first `size` values of a row, and zeros for its padding.
template <typename T>
void MarkPresent(size_t size, std::span<T> mask) {
  std::ranges::fill(mask.first(size), T{1});
  Pad(size, T{0}, mask);
}

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_ROWS_COMBINE_H_
