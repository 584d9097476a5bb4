#ifndef BERTPREP_CC_CORE_TEXT_STEP_STAGE_H_
#define BERTPREP_CC_CORE_TEXT_STEP_STAGE_H_

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cc/core/text/normalizer.h"
#include "cc/core/text/step_properties.h"
#include "cc/core/text/steps.h"

namespace bertprep {

// Runs one normalization step on a stream of characters. It buffers the
// characters that later ones might still change.
//
// Extents follow Hugging Face, which assigns them by position. When n
// characters become m, output i takes the extent of input i, or of the last
// input if there are fewer. A pattern's replacement takes the extent of the
// last character that matched.
class StepStage {
 public:
  // `step` must outlive the stage.
  explicit StepStage(const Step& step) : step_(&step) {}

  // Resets the stage for a new text.
  void Start(Edges edges);

  // Consumes `chars`, and appends the output that later input cannot change.
  void Take(std::span<const Char> chars, std::vector<Char>& out);

  // Flushes the buffered output, at the end of the text.
  void Finish(std::vector<Char>& out);

 private:
  // One code point of a decomposition. `source_count` is how many original
  // characters in `held_` it accounts for, which decides its extent.
  struct DecomposedCode {
    char32_t code;
    int combining_class;
    size_t source_count;
  };

  void Take(Char c, std::vector<Char>& out);
  void TakeForForm(Char c, std::vector<Char>& out);
  void TakeForReplace(Char c, std::vector<Char>& out);
  void TakeForRun(Char c, bool is_in_run, std::vector<Char>& out);
  void TakeForMap(Char c, std::vector<Char>& out);
  bool MayComposeWithParts(char32_t starter) const;
  void FinishCluster(std::vector<Char>& out);
  void ComposeParts();
  void FinishRun(std::vector<Char>& out);
  void FinishGrapheme(std::vector<Char>& out);
  bool Map(std::span<const Char> chars, std::vector<Char>& out) const;
  void PutContent(Extent extent, std::vector<Char>& out) const;
  void Release(std::vector<Char>& out);

  const Step* step_;
  Edges edges_;
  std::vector<Char> held_;
  // For a step that replaces white space, how many consecutive white space
  // characters have just been read. For a character map, the bytes in the
  // current grapheme.
  size_t count_ = 0;
  unicode::GraphemeBreaker graphemes_;
  std::u32string codes_;
  std::vector<DecomposedCode> parts_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TEXT_STEP_STAGE_H_
