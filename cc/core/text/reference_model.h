#ifndef BERTPREP_CC_CORE_TEXT_REFERENCE_MODEL_H_
#define BERTPREP_CC_CORE_TEXT_REFERENCE_MODEL_H_

#include <string_view>

#include "cc/core/text/pieces.h"

namespace bertprep {

// The slow, simple implementation of a tokenizer model. It defines the correct
// result: read it to learn the algorithm, and test the fast code against it.
class ReferenceModel {
 public:
  virtual ~ReferenceModel() = default;

  // Appends the pieces of `segment`, a range of `text` between the added tokens
  // that are matched in raw text.
  virtual void AppendSegment(std::string_view text, Extent segment,
                             Pieces& out) const = 0;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TEXT_REFERENCE_MODEL_H_
