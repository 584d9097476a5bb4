#include "cc/core/base/error.h"

#include <algorithm>
#include <stdexcept>

#include "cc/core/base/utf8.h"

namespace bertprep {

void RefuseWith(std::string message) {
  // Replace NULs and invalid UTF-8, as a file name may have, because Python
  // cannot raise such a message.
  for (size_t pos = 0; pos < message.size();) {
    const utf8::Decoded decoded = utf8::Decode(message, pos);
    if (!decoded.valid() || decoded.code == 0) message[pos] = '?';
    pos += decoded.size;
  }
  throw std::invalid_argument(message);
}

std::string Quoted(std::string_view bytes) {
  std::string shown(bytes.substr(0, 40));
  std::ranges::replace_if(
      shown, [](char c) { return c < ' ' || c > '~'; }, '?');
  return '"' + shown + '"';
}

}  // namespace bertprep
