// Fuzzes the normalizer with arbitrary bytes as its steps, as damage to a
// character map, and as a text. The steps must be refused, or keep their
// invariants.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <string_view>

#include "cc/core/text/steps_testing.h"

namespace bertprep {
namespace {

void Check(std::string_view serialized, std::string_view text) {
  try {
    if (!BrokenInvariant(Steps(serialized), text).empty()) std::abort();
  } catch (const std::invalid_argument&) {
    return;
  }
}

// The first byte gives the length of the serialized steps that follow it. The
// rest of the input is the text.
void Fuzz(std::string_view input) {
  if (input.empty()) return;
  const std::string steps(input.substr(1, static_cast<uint8_t>(input[0]) % 32));
  const std::string_view text = input.substr(1 + steps.size());
  static const std::string kSampleMap = SampleMapStep();
  Check(steps, text);
  Check(steps + kSampleMap, text);

  // Random bytes are rarely a valid map, so damage a valid one: each three
  // bytes give a position and a new value.
  std::string map = MapBytes({{"a", "é"}, {"e\u0301", ""}});
  for (size_t i = 0; i + 2 < steps.size(); i += 3) {
    const size_t place = static_cast<uint8_t>(steps[i]) * 256 +
                         static_cast<uint8_t>(steps[i + 1]);
    map[place % map.size()] = steps[i + 2];
  }
  Check(StepBytes(Step::Kind::kCharacterMap, {map}), text);
}

}  // namespace
}  // namespace bertprep

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  bertprep::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
