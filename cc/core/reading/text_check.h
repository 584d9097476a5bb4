#ifndef BERTPREP_CC_CORE_READING_TEXT_CHECK_H_
#define BERTPREP_CC_CORE_READING_TEXT_CHECK_H_

// The tokenizer drops what it cannot read. A corpus must not lose text
// silently, so its text is checked first.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "cc/core/base/error.h"

namespace bertprep {

struct TextCheck {
  // Refuses a stretch of a text file that is not UTF-8, that has a run of NULs,
  // or that begins the file and shows it to be other than lines of plain text.
  void File(std::string_view file_name, int64_t offset, std::string_view text);

  // Refuses a whole document that is not UTF-8.
  void Record(std::string_view file_name, int64_t number,
              std::string_view text);

  // Refuses a fault, or counts it if bad bytes are skipped.
  template <typename Message>
  void Fault(Message message) {
    if (!skips_bad_bytes) RefuseWith(message());
    if (skipped_count++ == 0) first_skipped = message();
  }

  // Counts each run of bytes that are not UTF-8, and does not refuse it.
  bool skips_bad_bytes = false;
  // Takes a file for plain text even if it looks like JSON or like tags.
  bool allows_markup = false;

  size_t skipped_count = 0;
  std::string first_skipped = {};  // Where it was, and what was wrong.
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_READING_TEXT_CHECK_H_
