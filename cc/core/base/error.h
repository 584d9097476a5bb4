#ifndef BERTPREP_CC_CORE_BASE_ERROR_H_
#define BERTPREP_CC_CORE_BASE_ERROR_H_

#include <sstream>
#include <string>
#include <string_view>

namespace bertprep {

// Reports bad input by throwing std::invalid_argument, which becomes ValueError
// in Python and InvalidArgument in TensorFlow.
[[noreturn]] void RefuseWith(std::string message);

// Calls RefuseWith on the concatenation of `parts`.
template <typename... Parts>
[[noreturn]] void Refuse(const Parts&... parts) {
  std::ostringstream message;
  message.precision(15);
  (message << ... << parts);
  RefuseWith(message.str());
}

// Formats untrusted bytes for an error message: truncated, quoted, and with "?"
// for each byte that is not printable ASCII.
std::string Quoted(std::string_view bytes);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_BASE_ERROR_H_
