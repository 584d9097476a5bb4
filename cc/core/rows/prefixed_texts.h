#ifndef BERTPREP_CC_CORE_ROWS_PREFIXED_TEXTS_H_
#define BERTPREP_CC_CORE_ROWS_PREFIXED_TEXTS_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "cc/core/base/buffer.h"
#include "cc/core/rows/start_reader.h"

namespace bertprep {

// Refuses a prefix past the limit, since every example gets a copy of it.
void CheckPrefix(std::string_view prefix);

// The part of a prefix whose pieces are its own. Spaces at its end go with the
// text's first word.
std::string_view OwnPart(std::string_view prefix);

// A batch as the tokenizer is to read it. `prefix` is joined to the text of the
// first segment, or is a word before that segment's split words.
class PrefixedTexts {
 public:
  // `given` has a segment or more. It and `prefix` must outlive this.
  PrefixedTexts(TextBatch given, std::string_view prefix);

  TextBatch segments() const { return changed_.empty() ? given_ : changed_; }

 private:
  void JoinToTexts(std::string_view prefix);
  void PutBeforeWords(std::string_view prefix);

  TextBatch given_;
  std::vector<SegmentTexts> changed_;
  Buffer<char> bytes_;
  std::vector<int64_t> word_splits_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_ROWS_PREFIXED_TEXTS_H_
