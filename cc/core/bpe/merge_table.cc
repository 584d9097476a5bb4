#include "cc/core/bpe/merge_table.h"

#include <bit>
#include <functional>
#include <utility>

#include "cc/core/base/error.h"
#include "cc/core/base/random.h"
#include "cc/core/base/utf8.h"

namespace bertprep {

MergeTable::MergeTable(const Vocab& vocab, const BpeRules& rules)
    : vocab_(vocab) {
  merged_.reserve(rules.merge_count());
  for (size_t rank = 0; rank < rules.merge_count(); ++rank) {
    const auto [left, right, merged] = rules.merge(rank);
    merged_.push_back(merged);
    const auto characters = std::ranges::count_if(
        vocab.token(merged), std::not_fn(utf8::IsContinuation));
    longest_piece_ = std::max<size_t>(longest_piece_, characters);
    joins_.set(JoinOf(left, right));
  }
  // The table is under half full, so nearly every hash multiplier succeeds.
  constexpr uint64_t kTries = 32;
  const size_t size = std::bit_ceil(rules.merge_count() * 9 / 4 + 64);
  for (uint64_t attempt = 0; attempt < kTries; ++attempt) {
    multiplier_ = Key().With(attempt).value() | 1;
    slots_.assign(attempt < kTries / 4 ? size : 2 * size, UINT64_MAX);
    if (InsertAll(rules)) return;
  }
  Refuse("the vocabulary's ", rules.merge_count(),
         " merges fit no hash table; number its tokens in another order.");
}

bool MergeTable::InsertAll(const BpeRules& rules) {
  constexpr int kMaxMoves = 500;
  const View table = view();
  for (size_t rank = 0; rank < rules.merge_count(); ++rank) {
    uint64_t pair =
        View::PairOf(rules.merge(rank).left, rules.merge(rank).right);
    uint64_t held = pair << kRankBits | rank;
    uint64_t slot = table.SecondSlot(pair);
    if (slots_[slot] >> kRankBits != pair) slot = table.FirstSlot(pair);
    if (slots_[slot] >> kRankBits == pair) slots_[slot] = UINT64_MAX;
    // Cuckoo insertion: each evicted pair moves to its other slot.
    for (int moves = 0;
         (held = std::exchange(slots_[slot], held)) != UINT64_MAX; ++moves) {
      if (moves == kMaxMoves) return false;
      pair = held >> kRankBits;
      slot ^= table.FirstSlot(pair) ^ table.SecondSlot(pair);
    }
  }
  return true;
}

// Hashes the last character of `left` and the first of `right` to a bit of
// `joins_`. No two pairs of characters from GPT-2's byte alphabet collide.
size_t MergeTable::JoinOf(int32_t left, int32_t right) const {
  const std::string_view before = vocab_.token(left);
  const std::string_view after = vocab_.token(right);
  if (before.empty() || after.empty()) return 0;
  return (size_t{utf8::DecodeBefore(before, before.size()).code} * 1021 +
          utf8::Decode(after, 0).code) %
         joins_.size();
}

}  // namespace bertprep
