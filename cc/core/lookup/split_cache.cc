#include "cc/core/lookup/split_cache.h"

#include <algorithm>
#include <memory>

#include "cc/core/lookup/wordpiece.h"

namespace bertprep {

namespace {

void SplitAnew(const CompiledVocab& compiled, std::string_view word,
               SplitCache::Entry& entry) {
  const TokenFinder::Reach reach = compiled.added.ReachIn(word);
  if (reach == TokenFinder::Reach::kBeyond) return;
  std::array<int32_t, SplitCache::kMaxWordSize> ids = {};
  std::array<uint8_t, SplitCache::kMaxWordSize + 1> splits = {};
  size_t count = 0;
  const auto split = [&](std::string_view letters) {
    std::array<Symbol, SplitCache::kMaxWordSize + 1> symbols;
    std::ranges::transform(letters, symbols.begin(), [&](char letter) {
      return compiled.alphabet.SymbolOf(letter);
    });
    count += SplitWord(
        compiled, {symbols.data(), letters.size()}, ids.data() + count,
        [&](size_t i, size_t, size_t end) { splits[i + 1] = end; });
  };
  size_t pos = 0;
  for (TokenFinder::Cursor cursor; reach == TokenFinder::Reach::kInside;) {
    const auto token = compiled.added.normalized.Next(word, cursor);
    if (!token) break;
    split(word.substr(pos, token->begin - pos));
    ids[count++] = token->id;
    pos = token->end;
  }
  split(word.substr(pos));
  std::copy_n(ids.begin(), entry.ids.size(), entry.ids.begin());
  std::copy_n(splits.begin(), entry.splits.size(), entry.splits.begin());
  entry.count = count <= SplitCache::kMaxPieces ? count : 0;
  entry.has_added_token = pos > 0;
}

}  // namespace

SplitCache& SplitCache::OfThisThread() {
  thread_local const auto cache = std::make_unique<SplitCache>();
  return *cache;
}

const SplitCache::Entry& SplitCache::Split(const CompiledVocab& compiled,
                                           std::string_view word) {
  const ShortWord key = ShortWord::Of<kMaxWordSize>(word);
  Entry& entry = entries_[key.Hash() >> (64 - kIndexBits)];
  if (entry.word.low != key.low || entry.word.high != key.high ||
      entry.serial != compiled.serial) {
    entry = {key, compiled.serial, {}, {}, 0, false};
    SplitAnew(compiled, word, entry);
  }
  return entry;
}

}  // namespace bertprep
