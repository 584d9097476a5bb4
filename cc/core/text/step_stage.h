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

// One step at work on a text. It holds back the characters that later ones may
// still change.
//
// Extents follow Hugging Face, which goes by position. Where n characters
// become m, the i-th takes the extent of the i-th, or else of the last. What
// replaces a pattern takes the extent of its last character.
class StepStage {
 public:
  // `step` must outlive the stage.
  explicit StepStage(const Step& step) : step_(&step) {}

  // Begins another text.
  void Start(Edges edges);

  // Appends what the step makes of `chars`, as far as that is certain.
  void Take(std::span<const Char> chars, std::vector<Char>& out);

  // Appends the rest, at the end of the text.
  void Finish(std::vector<Char>& out);

 private:
  // A character of a decomposition, and for how many of `held_` it stands.
  struct Part {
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
  // The characters of a run so far, or the bytes of a grapheme.
  size_t count_ = 0;
  unicode::GraphemeBreaker graphemes_;
  std::u32string codes_;
  std::vector<Part> parts_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TEXT_STEP_STAGE_H_
