// Fuzzes WordPiece with arbitrary bytes as texts. Every back end must agree
// with the reference tokenizer.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "cc/core/tokenizer/tokenizer_testing.h"
#include "cc/tools/fuzzing.h"

namespace bertprep {
namespace {

const FuzzedVocab& VocabFor(uint8_t choice) {
  static const auto vocabs = [] {
    std::deque<FuzzedVocab> all;
    Random random(1);
    for (const std::string_view options : kOptionSets) {
      all.emplace_back(RandomVocab(options, random));
      all.emplace_back(RandomVocab(options, random, /*added_count=*/8));
    }
    return all;
  }();
  return vocabs[choice % vocabs.size()];
}

// The first byte chooses the vocabulary, and the second how much of each text
// to tokenize. The rest is the texts, separated by the byte 0x1E.
void Fuzz(std::string_view input) {
  if (input.size() < 2) return;
  const FuzzedVocab& vocab = VocabFor(input[0]);
  const size_t amount = static_cast<uint8_t>(input[1]) / 2;
  std::vector<std::string> texts(1);
  for (const char byte : input.substr(2)) {
    if (byte == '\x1e') {
      texts.emplace_back();
    } else {
      texts.back() += byte;
    }
  }
  const Expectation expectation(vocab.compiled, vocab.reference, texts);
  if (!expectation.DiffersOnBatch().empty()) std::abort();
  const std::string_view differs = input[1] % 2 == 0
                                       ? expectation.DiffersOnEach(amount)
                                       : expectation.DiffersOnStarts(amount);
  if (!differs.empty()) std::abort();
}

}  // namespace
}  // namespace bertprep

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  bertprep::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
