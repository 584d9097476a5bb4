#ifndef BERTPREP_CC_TOOLS_FUZZING_H_
#define BERTPREP_CC_TOOLS_FUZZING_H_

// The driver that the fuzzers of the tokenizer models share.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <stdexcept>
#include <string>
#include <string_view>

#include "cc/core/base/random.h"
#include "cc/core/base/utf8.h"
#include "cc/core/tokenizer/tokenizer_testing.h"
#include "cc/core/vocab/detokenize.h"

namespace bertprep {

// A vocabulary under test, as both the fast tokenizer and the reference use it.
struct FuzzedVocab {
  explicit FuzzedVocab(std::string_view serialized)
      : compiled(serialized), reference(compiled.vocab) {}

  // Aborts unless every back end tokenizes `text` as the reference does, and
  // its pieces decode to valid UTF-8.
  void Check(const std::string& text) const {
    const Expectation expectation(compiled, reference, {&text, 1});
    if (!expectation.DiffersOnBatch().empty() ||
        !expectation.DiffersOnEach(text.size() % 16).empty() ||
        !expectation.DiffersOnStarts(text.size() / 2).empty()) {
      std::abort();
    }
    // Decode only every other piece, so that the decoder meets incomplete
    // UTF-8 sequences.
    Pieces pieces;
    reference.Tokenize(text, pieces);
    Buffer<int32_t> ids;
    for (size_t i = 0; i < pieces.size(); i += 2)
      ids.Append(pieces.ids.span()[i]);
    std::string decoded;
    Detokenize<int32_t>(compiled.vocab, ids.span(), {}, decoded);
    if (utf8::ValidSize(decoded) != decoded.size()) std::abort();
  }

  CompiledVocab compiled;
  ReferenceTokenizer reference;
};

// Removes and returns the next record of a fuzzer's input: the bytes up to the
// record separator, 0x1E.
inline std::string TakeRecord(std::string_view& rest) {
  const std::string_view record = rest.substr(0, rest.find('\x1e'));
  rest.remove_prefix(std::min(record.size() + 1, rest.size()));
  return std::string(record);
}

// Fuzzes one kind of model. Compiling a vocabulary is slow, so the first byte
// of most inputs chooses one made in advance, and the rest is the text. For its
// four highest values, the first record is the text, and the other records
// describe a vocabulary, which may be refused.
class ModelFuzzer {
 public:
  // Both return a serialized vocabulary. `flags` has two bits.
  using RandomModel = std::string (*)(Random& random);
  using DescribedModel = std::string (*)(int flags, std::string_view records);

  ModelFuzzer(RandomModel random_model, DescribedModel described_model)
      : described_model_(described_model) {
    Random random(1);
    while (vocabs_.size() < 32) vocabs_.emplace_back(random_model(random));
  }

  void Fuzz(std::string_view input) const {
    constexpr uint8_t kFirstDescribed = 252;
    if (input.empty()) return;
    const auto choice = static_cast<uint8_t>(input[0]);
    input.remove_prefix(1);
    if (choice < kFirstDescribed) {
      vocabs_[choice % vocabs_.size()].Check(std::string(input));
      return;
    }
    const std::string text = TakeRecord(input);
    try {
      FuzzedVocab(described_model_(choice - kFirstDescribed, input))
          .Check(text);
    } catch (const std::invalid_argument&) {
      return;
    }
  }

 private:
  const DescribedModel described_model_;
  std::deque<FuzzedVocab> vocabs_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_TOOLS_FUZZING_H_
