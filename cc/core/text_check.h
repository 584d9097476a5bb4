#ifndef BERTPREP_CC_CORE_TEXT_CHECK_H_
#define BERTPREP_CC_CORE_TEXT_CHECK_H_

// The tokenizer drops what it cannot read. A corpus must not lose text that
// way, so it is checked first.

#include <cstddef>
#include <optional>
#include <string_view>

namespace bertprep {

struct TextFault {
  size_t pos;
  std::string_view remedy;  // What is wrong, and what to do.
};

// The first byte that is not UTF-8.
std::optional<TextFault> FindBadByte(std::string_view text);

// A sign, at the start of a file, that it is valid UTF-8 only by chance or is
// not lines of plain text.
std::optional<TextFault> FindOtherFormat(std::string_view start);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TEXT_CHECK_H_
