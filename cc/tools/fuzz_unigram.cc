// Any bytes as a Unigram model's steps, pieces and scores, and as its text: the
// model is refused, or every back end gives what the reference gives.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <stdexcept>
#include <string>
#include <string_view>

#include "cc/core/tokenizer/unigram_testing.h"

namespace bertprep {
namespace {

struct Subject {
  explicit Subject(std::string_view serialized)
      : compiled(serialized), reference(compiled.vocab) {}

  void Check(const std::string& text) const {
    const Expectation expectation(compiled, reference, {&text, 1});
    if (!expectation.DiffersOnBatch().empty() ||
        !expectation.DiffersOnEach(text.size() % 16).empty()) {
      std::abort();
    }
  }

  CompiledVocab compiled;
  ReferenceTokenizer reference;
};

// Removes what comes before the next record separator.
std::string_view TakeRecord(std::string_view& rest) {
  const std::string_view record = rest.substr(0, rest.find('\x1e'));
  rest.remove_prefix(std::min(record.size() + 1, rest.size()));
  return record;
}

// The records are the text, the steps, and then the pieces. A piece begins with
// its score, which is a byte, or a NUL and a double.
void CheckOwnModel(uint8_t flags, std::string_view rest) {
  const std::string text(TakeRecord(rest));
  UnigramSketch sketch = {.steps = std::string(TakeRecord(rest)),
                          .metaspace = flags % 2 == 0 ? "101" : "001"};
  if ((flags & 2) != 0) sketch.AddBytePieces();
  while (!rest.empty()) {
    std::string_view piece = TakeRecord(rest);
    if (piece.empty()) continue;
    double score = static_cast<uint8_t>(piece[0]) / -4.0;
    piece.remove_prefix(1);
    if (score == 0 && piece.size() >= sizeof score) {
      std::memcpy(&score, piece.data(), sizeof score);
      piece.remove_prefix(sizeof score);
    }
    sketch.pieces.emplace_back(piece, score);
  }
  try {
    Subject(sketch.Serialized()).Check(text);
  } catch (const std::invalid_argument&) {
    return;
  }
}

// The first byte chooses the model. Compiling is slow, so most are made once.
void Fuzz(std::string_view input) {
  constexpr uint8_t kFirstOwn = 252;
  static const auto subjects = [] {
    std::deque<Subject> all;
    Random random(1);
    while (all.size() < 24) all.emplace_back(RandomUnigram(random));
    return all;
  }();
  if (input.empty()) return;
  const auto choice = static_cast<uint8_t>(input[0]);
  input.remove_prefix(1);
  if (choice >= kFirstOwn) {
    CheckOwnModel(choice, input);
  } else {
    subjects[choice % subjects.size()].Check(std::string(input));
  }
}

}  // namespace
}  // namespace bertprep

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  bertprep::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
