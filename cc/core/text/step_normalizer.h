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

// Normalizes a text as Hugging Face's tokenizers do, a part at a time, and
// gives each character the extent that they give it. A byte that is not UTF-8
// is read as U+FFFD.
//
//   normalizer.Start(text, range);
//   for (auto chars = normalizer.Next(); !chars.empty();
//        chars = normalizer.Next()) ...
//
// Between parts, a step holds back only what the next characters may change.
class StepNormalizer {
 public:
  static constexpr size_t kPartBytes = 1024;

  // `steps` must outlive the normalizer.
  explicit StepNormalizer(const Steps& steps)
      : stages_(steps.list().begin(), steps.list().end()) {}

  // The steps see nothing outside `range`. They strip and prepend only at its
  // `edges`.
  void Start(std::string_view text, Extent range, Edges edges = {});

  // The characters of about `bytes` more bytes, valid until the next call. It
  // is empty only after the last.
  std::span<const Char> Next(size_t bytes = kPartBytes);

  // All the characters of `range`, valid until the next call.
  std::span<const Char> All(std::string_view text, Extent range,
                            Edges edges = {}) {
    Start(text, range, edges);
    return Next(text.size());
  }

  // How far it has read.
  size_t position() const { return unread_.begin; }

 private:
  void Read(size_t bytes);

  std::string_view text_;
  Extent unread_ = {};
  std::vector<StepStage> stages_;
  std::vector<Char> chars_;
  std::vector<Char> next_chars_;
};

// `text` after the steps, as an added token is sought in normalized text.
std::string Normalized(std::string_view text, const Steps& steps);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TEXT_STEP_NORMALIZER_H_
