#ifndef BERTPREP_CC_CORE_ROWS_PREFIXED_TEXTS_H_
#define BERTPREP_CC_CORE_ROWS_PREFIXED_TEXTS_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "cc/core/base/buffer.h"
#include "cc/core/rows/start_reader.h"

namespace bertprep {

// Refuses a prefix longer than 16 KiB, since every example gets a copy of it.
void CheckPrefix(std::string_view prefix);

// Returns `prefix` without its trailing spaces, which are tokenized as part of
// the text's first word.
std::string_view OwnPart(std::string_view prefix);

// A batch of texts with a prompt, such as "query: ", put before each example.
// `prefix` is concatenated to the text of the first segment, or becomes that
// segment's first word if it is given as split words.
class PrefixedTexts {
 public:
  // `given` must have at least one segment. It and `prefix` must outlive this
  // object.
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
