// Fuzzes BPE with arbitrary bytes as a text, as a model's steps, added token
// and merges, and as damage to its serialized form. The model must be refused,
// or every back end must agree with the reference.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "cc/core/tokenizer/bpe_testing.h"
#include "cc/tools/fuzzing.h"

namespace bertprep {
namespace {

// The records are the options, the steps, an added token, the damage, and then
// pairs of tokens to merge. The damage is a two-byte offset in the serialized
// vocabulary, and the bytes to write there.
std::string DescribedBpe(int flags, std::string_view records) {
  BpeSketch sketch = flags % 2 == 0 ? BpeSketch::OnBytes()
                                    : BpeSketch::OnCharacters((flags & 2) != 0);
  sketch.options += TakeRecord(records);
  sketch.steps = TakeRecord(records);
  const std::string added = TakeRecord(records);
  const std::string damage = TakeRecord(records);
  while (!records.empty()) {
    const std::string left = TakeRecord(records);
    sketch.AddMerge(left, TakeRecord(records));
  }
  sketch.AddToken(added, " normalized");
  std::string serialized = sketch.Serialized();
  if (damage.size() > 2) {
    const size_t offset =
        static_cast<uint8_t>(damage[0]) << 8 | static_cast<uint8_t>(damage[1]);
    serialized.replace(offset % serialized.size(), damage.size() - 2, damage,
                       2);
  }
  return serialized;
}

}  // namespace
}  // namespace bertprep

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const bertprep::ModelFuzzer fuzzer(bertprep::RandomBpe,
                                            bertprep::DescribedBpe);
  fuzzer.Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
