#include "cc/core/wordpiece/token_heads.h"

#include <algorithm>
#include <utility>

#include "cc/core/wordpiece/char_table.h"

namespace bertprep {

TokenHeads::TokenHeads(const AddedTokens& added, const Alphabet& alphabet) {
  if (added.heads().empty()) return;
  short_size_ = kMaxShortSize;
  for (const auto& [letters, id] : added.heads()) {
    short_size_ = std::min(short_size_, letters.size());
    longest_ = std::max(longest_, letters.size());
  }
  short_hashes_.resize((1 << kShortBits) + sizeof(int32_t));
  whole_hashes_.resize(1 << kWholeBits);
  for (const auto& [letters, id] : added.heads()) {
    Head head = {{}, id};
    uint32_t hash = 0;
    for (const char32_t letter : letters) {
      const Symbol symbol = alphabet.SymbolOf(letter);
      // All characters outside the alphabet share one trie symbol, so only the
      // slow path can confirm this match.
      if (symbol == kNoSymbol) head.id = kNoId;
      head.tiles.push_back(
          tile::Of(tile::kLetter, static_cast<int32_t>(symbol)));
      Mix<uint32_t>(head.tiles.back(), hash);
      if (head.tiles.size() == short_size_)
        short_hashes_[hash >> (32 - kShortBits)] = 1;
    }
    whole_hashes_[hash >> (32 - kWholeBits)] = true;
    heads_.emplace(hash, std::move(head));
  }
}

// Among the heads (leading letters of added tokens) that the characters at
// `tiles` begin with, returns one that needs the slow path if there is any,
// else the longest, else null.
const TokenHeads::Head* TokenHeads::Find(const int32_t* tiles) const {
  const Head* found = nullptr;
  uint32_t hash = 0;
  for (size_t size = 1;
       size <= longest_ && tile::KindOf(tiles[size - 1]) == tile::kLetter;
       ++size) {
    Mix<uint32_t>(tiles[size - 1], hash);
    if (!whole_hashes_[hash >> (32 - kWholeBits)]) continue;
    for (auto [each, end] = heads_.equal_range(hash); each != end; ++each) {
      if (!std::ranges::equal(each->second.tiles, std::span(tiles, size)))
        continue;
      found = &each->second;
      if (found->id == kNoId) return found;
    }
  }
  return found;
}

void TokenHeads::Mark(std::span<const int32_t> candidates, Tiles& work) const {
  int32_t* const tiles = work.tiles.data();
  std::vector<std::pair<int32_t, const Head*>> tokens;
  for (const int32_t at : candidates) {
    const Head* const head = Find(tiles + at);
    if (head == nullptr) continue;
    if (head->id == kNoId) {
      tiles[at] = tile::Of(tile::kComplex);
    } else {
      tokens.emplace_back(at, head);
    }
  }
  int32_t word_end = 0;
  bool is_hard = false;
  for (const auto& [at, head] : tokens) {
    // Leave a word alone if it needs the slow path anyway, since another added
    // token may overlap this one there.
    if (at >= word_end) {
      for (word_end = at; tile::KindOf(tiles[word_end - 1]) < tile::kAlone;)
        --word_end;
      for (is_hard = false; tile::KindOf(tiles[word_end]) < tile::kAlone;
           ++word_end)
        is_hard |= tile::KindOf(tiles[word_end]) == tile::kComplex;
    }
    if (is_hard || tile::KindOf(tiles[at]) != tile::kLetter) continue;
    const int32_t end = at + static_cast<int32_t>(head->tiles.size());
    std::fill(tiles + at, tiles + end, tile::Of(tile::kSpace));
    tiles[at] = tile::Of(tile::kAlone, head->id);
    work.Cover(at, end);
  }
}

size_t TokenHeads::MemoryBytes() const {
  constexpr size_t kBytesAHead = 128;
  return short_hashes_.size() + whole_hashes_.size() / 8 +
         heads_.size() * kBytesAHead;
}

}  // namespace bertprep
