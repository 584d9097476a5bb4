#ifndef BERTPREP_CC_CORE_TOKENIZER_EXCERPTS_H_
#define BERTPREP_CC_CORE_TOKENIZER_EXCERPTS_H_

#include <cstddef>
#include <optional>
#include <string_view>

#include "cc/core/passes/model.h"
#include "cc/core/passes/window.h"
#include "cc/core/text/token_finder.h"

namespace bertprep {

// Divides a text into excerpts. One ends at a typed token, with the text, or
// where the model may cut.
class Excerpts {
 public:
  struct Excerpt {
    Extent range;
    Edges edges;
    TypedToken typed = {};  // The one that follows it, if one does.
  };

  Excerpts(const Model& model, std::string_view text)
      : model_(model), text_(text) {}

  std::string_view text() const { return text_; }

  // How much of the text the excerpts so far have taken.
  size_t position() const { return pos_; }

  // The next excerpt that ends by `reach`, if there is one. It has `size` bytes
  // at most, unless none can end so soon. `size` must not be zero.
  std::optional<Excerpt> Next(size_t size, size_t reach);

 private:
  size_t LastEnd(size_t horizon) const;

  const Model& model_;
  const std::string_view text_;
  size_t pos_ = 0;
  bool starts_segment_ = true;  // At `pos_`.
  TokenFinder::Cursor cursor_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TOKENIZER_EXCERPTS_H_
