#ifndef BERTPREP_CC_CORE_READING_TOKEN_GUARD_H_
#define BERTPREP_CC_CORE_READING_TOKEN_GUARD_H_

#include <cstddef>
#include <string_view>

#include "cc/core/text/pieces.h"
#include "cc/core/tokenizer/compiled_vocab.h"

namespace bertprep {

// Keeps the sentence splitter from cutting inside an added token such as "Ft.
// Worth". It does no work if the vocabulary has no such token.
class TokenGuard {
 public:
  // `compiled` must outlive the guard.
  explicit TokenGuard(const CompiledVocab& compiled);

  void StartLine(std::string_view line);

  // Whether a token of the current line spans the offset `pos`. `pos` must
  // increase from call to call.
  bool Forbids(size_t pos);

 private:
  const CompiledVocab& compiled_;
  const bool is_needed_;
  Pieces pieces_ = {.with_origins = true};
  // How many of the line's tokens end at or before the last offset given to
  // Forbids.
  size_t passed_ = 0;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_READING_TOKEN_GUARD_H_
