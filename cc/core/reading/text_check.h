#ifndef BERTPREP_CC_CORE_READING_TEXT_CHECK_H_
#define BERTPREP_CC_CORE_READING_TEXT_CHECK_H_

// The tokenizer drops what it cannot read. A corpus must not lose text that
// way, so it is checked first.

#include <cstdint>
#include <string_view>

namespace bertprep {

// Refuses a stretch of a text file that is not UTF-8, or that begins the file
// and shows it to be something other than lines of plain text.
void CheckFileText(std::string_view file_name, int64_t offset,
                   std::string_view text);

// Refuses a whole document that is not UTF-8.
void CheckRecordText(std::string_view file_name, int64_t number,
                     std::string_view text);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_READING_TEXT_CHECK_H_
