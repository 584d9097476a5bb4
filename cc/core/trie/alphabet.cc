#include "cc/core/trie/alphabet.h"

#include <algorithm>
#include <functional>
#include <span>
#include <string_view>

#include "cc/core/base/utf8.h"
#include "cc/core/text/unicode.h"

namespace bertprep {

Alphabet::Alphabet(const Vocab& vocab)
    : page_starts_(unicode::kCodeCount / kPageSize) {
  std::vector<uint32_t> counts(kPageSize);
  std::vector<size_t> seen;
  for (int32_t id = 0; id < vocab.model_size(); ++id) {
    const std::string_view token = vocab.token(id);
    for (size_t pos = 0; pos < token.size();) {
      const auto [code, size] = utf8::Decode(token, pos);
      pos += size;
      if (uint32_t& start = page_starts_[code / kPageSize]; start == 0) {
        start = counts.size();
        counts.resize(counts.size() + kPageSize);
      }
      if (counts[IndexOf(code)]++ == 0) seen.push_back(IndexOf(code));
    }
  }
  std::ranges::stable_sort(seen, std::greater(),
                           [&](size_t index) { return counts[index]; });
  symbols_.resize(counts.size(), kNoSymbol);
  for (const size_t index : seen) symbols_[index] = size_++;
}

size_t Alphabet::MemoryBytes() const {
  return std::span(page_starts_).size_bytes() +
         std::span(symbols_).size_bytes();
}

}  // namespace bertprep
