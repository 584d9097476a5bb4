#ifndef BERTPREP_CC_CORE_TEXT_REFERENCE_MODEL_H_
#define BERTPREP_CC_CORE_TEXT_REFERENCE_MODEL_H_

#include <string_view>

#include "cc/core/text/pieces.h"

namespace bertprep {

// The slow, plain twin of a model. It defines the result: read it to learn the
// algorithm, and test against it.
class ReferenceModel {
 public:
  virtual ~ReferenceModel() = default;

  // Appends the pieces of a segment, which is the text between typed tokens.
  virtual void AppendSegment(std::string_view text, Extent segment,
                             Pieces& out) const = 0;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TEXT_REFERENCE_MODEL_H_
