#include "cc/core/reading/token_guard.h"

#include <algorithm>

#include "cc/core/reading/sentences.h"
#include "cc/core/tokenizer/tokenizer.h"

namespace bertprep {

TokenGuard::TokenGuard(const CompiledVocab& compiled)
    : compiled_(compiled),
      is_needed_(std::ranges::any_of(
          compiled.vocab.options().added, [&](const AddedToken& token) {
            return MayHoldSentenceEnd(compiled.vocab.token(token.id));
          })) {}

void TokenGuard::StartLine(std::string_view line) {
  if (!is_needed_) return;
  pieces_.Truncate(0);
  passed_ = 0;
  Tokenizer(compiled_).Tokenize(line, pieces_);
}

bool TokenGuard::Forbids(size_t pos) {
  const auto origins = pieces_.origins.span();
  while (passed_ < origins.size() && origins[passed_].extent.end <= pos) {
    ++passed_;
  }
  return passed_ < origins.size() && origins[passed_].extent.begin < pos;
}

}  // namespace bertprep
