// Any bytes as a BPE model's steps, added tokens and merges, as damage to its
// serialized form, and as its text: the model is refused, or every back end
// gives what the reference gives.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <stdexcept>
#include <string>
#include <string_view>

#include "cc/core/tokenizer/bpe_testing.h"
#include "cc/core/vocab/detokenize.h"

namespace bertprep {
namespace {

struct Subject {
  explicit Subject(std::string_view serialized)
      : compiled(serialized), reference(compiled.vocab) {}

  void Check(const std::string& text) const {
    const Expectation expectation(compiled, reference, {&text, 1});
    if (!expectation.DiffersOnBatch().empty() ||
        !expectation.DiffersOnEach(text.size() % 16).empty() ||
        !expectation.DiffersOnStarts(text.size() / 2).empty()) {
      std::abort();
    }
    // Every other piece, so that characters are cut.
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

// Removes what comes before the next record separator.
std::string TakeRecord(std::string_view& rest) {
  const std::string_view record = rest.substr(0, rest.find('\x1e'));
  rest.remove_prefix(std::min(record.size() + 1, rest.size()));
  return std::string(record);
}

// The records are the text, the options, the steps, an added token, the damage,
// and then the tokens to merge. The damage is two bytes that say where, and the
// bytes to write there.
void CheckOwnModel(uint8_t flags, std::string_view rest) {
  const std::string text = TakeRecord(rest);
  BpeSketch sketch = flags % 2 == 0 ? BpeSketch::OnBytes()
                                    : BpeSketch::OnCharacters((flags & 2) != 0);
  sketch.options += TakeRecord(rest);
  sketch.steps = TakeRecord(rest);
  const std::string added = TakeRecord(rest);
  const std::string damage = TakeRecord(rest);
  while (!rest.empty()) {
    const std::string left = TakeRecord(rest);
    sketch.AddMerge(left, TakeRecord(rest));
  }
  sketch.AddToken(added, " normalized");
  std::string serialized = sketch.Serialized();
  if (damage.size() > 2) {
    const size_t place =
        static_cast<uint8_t>(damage[0]) << 8 | static_cast<uint8_t>(damage[1]);
    serialized.replace(place % serialized.size(), damage.size() - 2, damage, 2);
  }
  try {
    Subject(serialized).Check(text);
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
    while (all.size() < 32) all.emplace_back(RandomBpe(random));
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
