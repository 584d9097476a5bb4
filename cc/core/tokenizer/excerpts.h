#ifndef BERTPREP_CC_CORE_TOKENIZER_EXCERPTS_H_
#define BERTPREP_CC_CORE_TOKENIZER_EXCERPTS_H_

#include <cstddef>
#include <optional>
#include <string_view>

#include "cc/core/passes/model.h"
#include "cc/core/passes/window.h"
#include "cc/core/text/token_finder.h"

namespace bertprep {

// Divides a text into excerpts, which can be tokenized independently. An
// excerpt ends at an added token in the raw text, at the end of the text, or at
// a cut that leaves the tokens unchanged (`Model::MayCut`).
class Excerpts {
 public:
  struct Excerpt {
    Extent range;
    Edges edges;
    // The added token, matched in the raw text, that directly follows the
    // range, if there is one.
    TypedToken typed = {};
  };

  Excerpts(const Model& model, std::string_view text)
      : model_(model), text_(text) {}

  std::string_view text() const { return text_; }

  // The offset up to which the text has been divided.
  size_t position() const { return pos_; }

  // Returns the next excerpt that ends at or before the offset `reach`, if
  // there is one. The excerpt has at most `size` bytes, unless every cut that
  // early might change the tokens. `size` must not be zero.
  std::optional<Excerpt> Next(size_t size, size_t reach);

 private:
  size_t LastEnd(size_t horizon) const;

  const Model& model_;
  const std::string_view text_;
  size_t pos_ = 0;
  // Whether `pos_` is the start of the text or directly follows an added token.
  bool starts_segment_ = true;
  TokenFinder::Cursor cursor_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TOKENIZER_EXCERPTS_H_
