#ifndef BERTPREP_CC_CORE_TOKENIZER_OFFSETS_H_
#define BERTPREP_CC_CORE_TOKENIZER_OFFSETS_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "cc/core/base/buffer.h"
#include "cc/core/base/pages.h"
#include "cc/core/passes/window.h"
#include "cc/core/text/pieces.h"

namespace bertprep {

// The start and end of each piece, as the two int64 arrays that callers get.
//
// Origins take three times the memory of ids. So callers tokenize about
// kBatchBytes of text at a time, and append the origins while those are still
// in the CPU's cache.
class Offsets {
 public:
  static constexpr size_t kBatchBytes = size_t{4} * Window::kCapacity;

  // Makes room for `count` more pieces.
  void Reserve(size_t count) {
    const size_t size = starts.size();
    if (size + count <= capacity_) return;
    capacity_ = std::max(size + count, 2 * capacity_);
    for (Buffer<int64_t>* const each : {&starts, &ends}) {
      PreferHugePages(each->Room(capacity_ - size) - size,
                      capacity_ * sizeof(int64_t));
    }
  }

  // `convert` turns an offset in bytes into the offset that the caller wants,
  // such as one in characters.
  template <typename Convert>
  void Append(std::span<const Origin> origins, Convert convert) {
    Reserve(origins.size());
    int64_t* const start = starts.Room(origins.size());
    int64_t* const end = ends.Room(origins.size());
    for (size_t i = 0; i < origins.size(); ++i) {
      start[i] = convert(origins[i].extent.begin);
      end[i] = convert(origins[i].extent.end);
    }
    starts.Commit(origins.size());
    ends.Commit(origins.size());
  }

  Buffer<int64_t> starts;
  Buffer<int64_t> ends;

 private:
  size_t capacity_ = 0;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TOKENIZER_OFFSETS_H_
