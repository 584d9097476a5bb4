#include "cc/core/text/metaspace.h"

#include "cc/core/base/error.h"

namespace bertprep {

Metaspace Metaspace::Parse(std::string_view serialized) {
  const auto is_digit = [&](size_t i, char highest) {
    return serialized[i] >= '0' && serialized[i] <= highest;
  };
  if (serialized.size() != 3 || !is_digit(0, '1') || !is_digit(1, '2') ||
      !is_digit(2, '1')) {
    Refuse("the serialized vocabulary is damaged: its metaspace is ",
           Quoted(serialized), ", and not three digits such as \"101\".");
  }
  return {.drops_white_space = serialized[0] == '1',
          .prefix = static_cast<Prefix>(serialized[1] - '0'),
          .splits = serialized[2] == '1'};
}

}  // namespace bertprep
