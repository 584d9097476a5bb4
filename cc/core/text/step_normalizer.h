#ifndef BERTPREP_CC_CORE_TEXT_STEP_NORMALIZER_H_
#define BERTPREP_CC_CORE_TEXT_STEP_NORMALIZER_H_

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cc/core/text/normalizer.h"
#include "cc/core/text/pieces.h"
#include "cc/core/text/step_stage.h"
#include "cc/core/text/steps.h"

namespace bertprep {

// Normalizes a text incrementally as Hugging Face's tokenizers do, and gives
// each character the same extent as they do. An invalid byte is read as U+FFFD.
//
//   normalizer.Start(text, range);
//   for (auto chars = normalizer.Next(); !chars.empty();
//        chars = normalizer.Next()) ...
//
// Between calls, a step buffers only what later characters may still change.
class StepNormalizer {
 public:
  static constexpr size_t kPartBytes = 1024;

  // `steps` must outlive the normalizer.
  explicit StepNormalizer(const Steps& steps)
      : stages_(steps.list().begin(), steps.list().end()) {}

  // Starts on `range` of `text`. The steps see nothing outside `range`, and
  // strip or prepend only at the ends that `edges` marks as real boundaries.
  void Start(std::string_view text, Extent range, Edges edges = {});

  // Normalizes about `bytes` more bytes. The result is valid until the next
  // call, and is empty only at the end of the range.
  std::span<const Char> Next(size_t bytes = kPartBytes);

  // Normalizes all of `range` at once. The result is valid until the next call.
  std::span<const Char> All(std::string_view text, Extent range,
                            Edges edges = {}) {
    Start(text, range, edges);
    return Next(text.size());
  }

  // The offset up to which the text has been read.
  size_t position() const { return unread_.begin; }

 private:
  void Read(size_t bytes);

  std::string_view text_;
  Extent unread_ = {};
  std::vector<StepStage> stages_;
  std::vector<Char> chars_;
  std::vector<Char> next_chars_;
};

// Returns `text` normalized by `steps`. This is how an added token is spelled
// when it is sought in normalized text.
std::string Normalized(std::string_view text, const Steps& steps);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TEXT_STEP_NORMALIZER_H_
