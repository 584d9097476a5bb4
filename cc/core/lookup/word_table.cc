#include "cc/core/lookup/word_table.h"

#include <algorithm>
#include <array>
#include <bit>
#include <string_view>

namespace bertprep {

WordTable::WordTable(const Vocab& vocab, const AddedTokens& added,
                     size_t max_word_size) {
  const auto is_printable = [](char c) { return c > ' ' && c <= '~'; };
  std::vector<int32_t> ids;
  for (int32_t id = 0; id < vocab.wordpiece_size(); ++id) {
    const std::string_view token = vocab.token(id);
    if (!token.empty() &&
        token.size() <= std::min(max_word_size, kMaxWordSize) &&
        !vocab.ContinuesWord(id) && std::ranges::all_of(token, is_printable) &&
        added.ReachIn(token) == TokenFinder::Reach::kNone) {
      ids.push_back(id);
    }
  }
  slots_.resize(std::bit_ceil(2 * ids.size() + 2));
  shift_ = 64 - std::countr_zero(slots_.size());

  // Vocabularies list common words first, so those get their first choice.
  for (const int32_t id : ids) {
    std::array<char, ShortWord::kReadSize> padded = {};
    const size_t size = vocab.token(id).copy(padded.data(), padded.size());
    Insert(ShortWord::Of<kMaxWordSize>({padded.data(), size}), id);
  }
}

void WordTable::Insert(ShortWord key, int32_t id) {
  const size_t home = key.Hash() >> shift_;
  for (const size_t index : {home, home ^ 1}) {
    Slot& slot = slots_[index];
    if (slot.low == Slot::kEmpty || slot.Holds(key)) {
      slot = {key.low, key.high | static_cast<uint64_t>(id) << (64 - kIdBits)};
      return;
    }
  }
}

}  // namespace bertprep
