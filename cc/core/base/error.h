#ifndef BERTPREP_CC_CORE_BASE_ERROR_H_
#define BERTPREP_CC_CORE_BASE_ERROR_H_

#include <sstream>
#include <string>
#include <string_view>

namespace bertprep {

// Reports bad input: ValueError in Python, InvalidArgument in TensorFlow.
[[noreturn]] void RefuseWith(std::string message);

template <typename... Parts>
[[noreturn]] void Refuse(const Parts&... parts) {
  std::ostringstream message;
  message.precision(15);
  (message << ... << parts);
  RefuseWith(message.str());
}

// Makes untrusted bytes fit for a message: short, ASCII and in quotes.
std::string Quoted(std::string_view bytes);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_BASE_ERROR_H_
