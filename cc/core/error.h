#ifndef BERTPREP_CC_CORE_ERROR_H_
#define BERTPREP_CC_CORE_ERROR_H_

#include <algorithm>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

namespace bertprep {

// Reports bad input: ValueError in Python, InvalidArgument in TensorFlow.
template <typename... Parts>
[[noreturn]] void Refuse(const Parts&... parts) {
  std::ostringstream message;
  message.precision(15);
  (message << ... << parts);
  throw std::invalid_argument(message.str());
}

// Makes untrusted bytes fit for a message: short, ASCII and in quotes.
inline std::string Quoted(std::string_view bytes) {
  std::string shown(bytes.substr(0, 40));
  std::ranges::replace_if(
      shown, [](char c) { return c < ' ' || c > '~'; }, '?');
  return '"' + shown + '"';
}

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_ERROR_H_
