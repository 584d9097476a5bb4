#ifndef BERTPREP_CC_CORE_READING_VALIDATION_SPLIT_H_
#define BERTPREP_CC_CORE_READING_VALIDATION_SPLIT_H_

// Divides documents between training and validation by their text alone. Users'
// validation sets depend on this, so nothing that it computes may change.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace bertprep {

// A hash of the first KiB of `document` that is visible: spaces, control
// characters and bytes that are not UTF-8 do not count.
uint32_t DocumentHash(std::string_view document);

// A hash of the first ids of a document that comes without its text.
uint32_t DocumentHash(std::span<const int32_t> ids);

bool HasVisibleText(std::string_view text);

struct ValidationSplit {
  bool keeps_validation;  // If false, it keeps the training documents.
  double validation_rate;

  bool IsValidation(uint32_t hash) const {
    return hash * 0x1p-32 < validation_rate;
  }
  bool Keeps(uint32_t hash) const {
    return IsValidation(hash) == keeps_validation;
  }
};

// The size of the first document of `text`, with any blank lines before it and
// without the line break after it. It ends at a blank line, or if `is_one_line`
// with its line. Unlike the tokens of a line, this depends on no vocabulary.
size_t FirstDocumentSize(std::string_view text, bool is_one_line);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_READING_VALIDATION_SPLIT_H_
