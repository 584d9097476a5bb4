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
  // Checks a block of a text file. It refuses invalid UTF-8, a run of NULs, and
  // a file whose start shows that it is not plain text.
  void File(std::string_view file_name, int64_t offset, std::string_view text);

  // Refuses a whole document that is not UTF-8.
  void Record(std::string_view file_name, int64_t number,
              std::string_view text);

  // Refuses bad input with the string that `message()` returns. With
  // `skips_bad_bytes` it only counts the error, and keeps the first message.
  template <typename Message>
  void Fault(Message message) {
    if (!skips_bad_bytes) RefuseWith(message());
    if (skipped_count++ == 0) first_skipped = message();
  }

  // Whether invalid UTF-8 is counted and skipped instead of refused.
  bool skips_bad_bytes = false;
  // Whether a file is accepted as plain text even if it looks like JSON or
  // markup.
  bool allows_markup = false;

  size_t skipped_count = 0;
  // The message of the first error that was skipped: its location and cause.
  std::string first_skipped = {};
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_READING_TEXT_CHECK_H_
