#ifndef BERTPREP_CC_CORE_READING_VALIDATION_SPLIT_H_
#define BERTPREP_CC_CORE_READING_VALIDATION_SPLIT_H_

// Divides documents between training and validation by their text alone. Users'
// validation sets depend on the results, so those must never change.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace bertprep {

// Hashes the first KiB of visible text in `document`. White space, control
// characters and invalid UTF-8 are ignored.
uint32_t DocumentHash(std::string_view document);

// A hash of the first ids of a document that comes without its text.
uint32_t DocumentHash(std::span<const int32_t> ids);

bool HasVisibleText(std::string_view text);

struct ValidationSplit {
  // Whether to keep the validation documents, or else the training ones.
  bool keeps_validation;
  double validation_rate;

  bool IsValidation(uint32_t hash) const {
    return hash * 0x1p-32 < validation_rate;
  }
  bool Keeps(uint32_t hash) const {
    return IsValidation(hash) == keeps_validation;
  }
};

// Returns the size of the first document of `text`, with any blank lines before
// it and without the line break after it. The document ends at a blank line, or
// after one line if `is_one_line`. The result does not depend on a vocabulary.
size_t FirstDocumentSize(std::string_view text, bool is_one_line);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_READING_VALIDATION_SPLIT_H_
