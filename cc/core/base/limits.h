#ifndef BERTPREP_CC_CORE_BASE_LIMITS_H_
#define BERTPREP_CC_CORE_BASE_LIMITS_H_

// Size limits. Larger input is refused before memory is allocated for it.

#include <cstddef>
#include <cstdint>

#include "cc/core/base/error.h"

namespace bertprep {

inline constexpr size_t kMaxTextBytes = (size_t{1} << 31) - 1;
inline constexpr size_t kMaxVocabTokens = size_t{1} << 22;
inline constexpr size_t kMaxVocabBytes = size_t{1} << 26;
inline constexpr size_t kMaxAddedTokenBytes = 1024;
inline constexpr int64_t kMaxRowLength = int64_t{1} << 20;
inline constexpr size_t kMaxOutputSize = size_t{1} << 31;

inline void CheckTextSize(size_t bytes) {
  if (bytes > kMaxTextBytes) {
    Refuse("a text has ", bytes, " bytes and the limit is ", kMaxTextBytes,
           "; cut it into shorter texts.");
  }
}

// Returns `rows * width`, or refuses an output larger than kMaxOutputSize.
inline size_t CheckedOutputSize(size_t rows, size_t width) {
  if (width != 0 && rows > kMaxOutputSize / width) {
    Refuse(rows, " x ", width, " values are more than an output's limit of ",
           kMaxOutputSize, "; use a smaller batch or a shorter length.");
  }
  return rows * width;
}

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_BASE_LIMITS_H_
