#ifndef BERTPREP_CC_CORE_READING_TOKEN_GUARD_H_
#define BERTPREP_CC_CORE_READING_TOKEN_GUARD_H_

#include <cstddef>
#include <string_view>

#include "cc/core/text/pieces.h"
#include "cc/core/tokenizer/compiled_vocab.h"

namespace bertprep {

// Keeps a sentence from ending inside an added token such as "Ft. Worth". With
// a vocabulary that has no such token, it does no work.
class TokenGuard {
 public:
  // `compiled` must outlive the guard.
  explicit TokenGuard(const CompiledVocab& compiled);

  void StartLine(std::string_view line);

  // Whether a token of the line has bytes on both sides of `pos`, which must
  // rise from call to call.
  bool Forbids(size_t pos);

 private:
  const CompiledVocab& compiled_;
  const bool is_needed_;
  Pieces pieces_ = {.with_origins = true};
  size_t passed_ = 0;  // How many of the pieces end before the last `pos`.
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_READING_TOKEN_GUARD_H_
