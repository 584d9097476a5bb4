#ifndef BERTPREP_CC_CORE_SCAN_TEXT_JOB_H_
#define BERTPREP_CC_CORE_SCAN_TEXT_JOB_H_

#include <cstddef>
#include <string_view>

#include "cc/core/lookup/compiled_vocab.h"
#include "cc/core/words/pieces.h"

namespace bertprep {

// A text, up to `end`, on its way into `out`, which is full at `full_size`.
struct TextJob {
  const CompiledVocab& compiled;
  std::string_view text;
  size_t end;
  Pieces& out;
  size_t full_size;

  bool WantsMore(size_t pos) const {
    return pos < end && out.size() < full_size;
  }
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_SCAN_TEXT_JOB_H_
