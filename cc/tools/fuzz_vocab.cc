// Fuzzes the parser of serialized vocabularies. Arbitrary bytes must be
// refused, or give a tokenizer that agrees with the reference.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <string_view>

#include "cc/core/tokenizer/tokenizer_testing.h"
#include "cc/core/trie/trie.h"

namespace bertprep {
namespace {

void Check(const std::string& serialized) {
  const Vocab vocab(serialized);
  const AddedTokens added(vocab);
  const Alphabet alphabet(vocab);
  const Trie trie(vocab, alphabet);
  for (size_t i = 0; i < vocab.ordinary_count(); ++i) {
    if (vocab.IsSpecial(vocab.OrdinaryId(i))) std::abort();
  }
  // Compiling a vocabulary is slow, so only one input in 256 is tested further.
  if (!Digest(serialized).ends_with("00")) return;
  if (vocab.options().ids_only) return;
  const CompiledVocab compiled(serialized);
  const Expectation expectation(compiled, ReferenceTokenizer(vocab),
                                {&serialized, 1});
  if (!expectation.DiffersOnBatch().empty()) std::abort();
}

void Fuzz(std::string_view input) {
  for (const char* start :
       {"", "bertprep-vocab 1\n", "bertprep-vocab 2\nmodel bpe\n"}) {
    try {
      Check(start + std::string(input));
    } catch (const std::invalid_argument&) {
      continue;
    }
  }
}

}  // namespace
}  // namespace bertprep

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  bertprep::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
