#ifndef BERTPREP_CC_CORE_LOOKUP_SHORT_WORD_H_
#define BERTPREP_CC_CORE_LOOKUP_SHORT_WORD_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "cc/core/base/bytes.h"

namespace bertprep {

// A word of up to 16 bytes as two integers, padded with NUL.
struct ShortWord {
  // How many bytes `Of` reads, whatever the word's size.
  static constexpr size_t kReadSize = 16;

  // `word` has 1 to 64 bytes and no NUL. One of more than `kMaxSize` gives
  // zeros, which is no word. There is no branch.
  template <size_t kMaxSize>
  static ShortWord Of(std::string_view word) {
    static constexpr auto kMasks = [] {
      std::array<std::array<uint64_t, 65>, 2> masks = {};
      for (size_t size = 0; size <= kMaxSize; ++size) {
        masks[0][size] = LowBits(8 * size);
        masks[1][size] = LowBits(8 * (std::max<size_t>(size, 8) - 8));
      }
      return masks;
    }();
    return {Load64(word.data()) & kMasks[0][word.size()],
            Load64(word.data() + 8) & kMasks[1][word.size()]};
  }

  // Use its highest bits.
  uint64_t Hash() const { return (low + 9 * high) * 0x9E3779B97F4A7C15; }

  uint64_t low;
  uint64_t high;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_LOOKUP_SHORT_WORD_H_
