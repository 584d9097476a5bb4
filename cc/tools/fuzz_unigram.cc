// Fuzzes Unigram with arbitrary bytes as a text, and as a model's steps, pieces
// and scores. The model must be refused, or every back end must agree with the
// reference.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "cc/core/tokenizer/unigram_testing.h"
#include "cc/tools/fuzzing.h"

namespace bertprep {
namespace {

// The records are the steps, and then the pieces. Each piece begins with its
// score, which is one byte, or a NUL followed by a double.
std::string DescribedUnigram(int flags, std::string_view records) {
  UnigramSketch sketch = {.steps = TakeRecord(records),
                          .metaspace = flags % 2 == 0 ? "101" : "001"};
  if ((flags & 2) != 0) sketch.AddBytePieces();
  while (!records.empty()) {
    std::string piece = TakeRecord(records);
    if (piece.empty()) continue;
    double score = static_cast<uint8_t>(piece[0]) / -4.0;
    piece.erase(0, 1);
    if (score == 0 && piece.size() >= sizeof score) {
      std::memcpy(&score, piece.data(), sizeof score);
      piece.erase(0, sizeof score);
    }
    sketch.pieces.emplace_back(piece, score);
  }
  return sketch.Serialized();
}

}  // namespace
}  // namespace bertprep

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const bertprep::ModelFuzzer fuzzer(bertprep::RandomUnigram,
                                            bertprep::DescribedUnigram);
  fuzzer.Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
