#include "cc/core/lookup/split_cache.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "cc/core/lookup/wordpiece.h"

namespace bertprep {

namespace {

size_t SplitPlain(const CompiledVocab& compiled, std::string_view word,
                  int32_t* ids) {
  std::array<Symbol, SplitCache::kMaxWordSize + 1> symbols;
  std::ranges::transform(word, symbols.begin(), [&](char letter) {
    return compiled.alphabet.SymbolOf(letter);
  });
  return SplitWord(compiled, {symbols.data(), word.size()}, ids,
                   [](size_t, size_t, size_t) {});
}

size_t SplitAnew(const CompiledVocab& compiled, std::string_view word,
                 int32_t* ids) {
  const TokenFinder::Reach reach = compiled.added.ReachIn(word);
  if (reach == TokenFinder::Reach::kBeyond) return 0;
  size_t count = 0;
  size_t pos = 0;
  for (TokenFinder::Cursor cursor; reach == TokenFinder::Reach::kInside;) {
    const auto token = compiled.added.normalized.Next(word, cursor);
    if (!token) break;
    count +=
        SplitPlain(compiled, word.substr(pos, token->begin - pos), ids + count);
    ids[count++] = token->id;
    pos = token->end;
  }
  return count + SplitPlain(compiled, word.substr(pos), ids + count);
}

}  // namespace

SplitCache& SplitCache::OfThisThread() {
  thread_local const auto cache = std::make_unique<SplitCache>();
  return *cache;
}

size_t SplitCache::Split(const CompiledVocab& compiled, std::string_view word,
                         int32_t* ids) {
  const ShortWord key = ShortWord::Of<kMaxWordSize>(word);
  Entry& entry = entries_[key.Hash() >> (64 - kIndexBits)];
  if (entry.low == key.low && entry.high == key.high &&
      entry.serial == compiled.serial) {
    std::ranges::copy(entry.ids, ids);
    return entry.count;
  }

  const size_t count = SplitAnew(compiled, word, ids);
  const auto fits = [](int32_t id) { return std::in_range<uint16_t>(id); };
  if (count <= kMaxPieces && std::all_of(ids, ids + count, fits)) {
    entry = {key.low, key.high, compiled.serial, count, {}};
    std::copy_n(ids, count, entry.ids.begin());
  }
  return count;
}

}  // namespace bertprep
