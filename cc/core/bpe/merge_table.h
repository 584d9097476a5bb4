#ifndef BERTPREP_CC_CORE_BPE_MERGE_TABLE_H_
#define BERTPREP_CC_CORE_BPE_MERGE_TABLE_H_

#include <algorithm>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "cc/core/base/limits.h"
#include "cc/core/bpe/bpe_rules.h"

namespace bertprep {

// The rank of each pair of tokens that merges. It is a cuckoo table: a pair has
// one of two slots, so a look-up is two independent loads and no branch.
class MergeTable {
 public:
  static constexpr int kRankBits = 20;
  static constexpr int kIdBits = 22;
  static constexpr uint32_t kNoRank = (1 << kRankBits) - 1;
  static_assert(BpeRules::kMaxMerges <= kNoRank &&
                kMaxVocabTokens <= 1 << kIdBits);

  MergeTable(const Vocab& vocab, const BpeRules& rules);

  // Small enough for a hot loop to keep in registers.
  struct View {
    const uint64_t* slots;  // A pair, and its rank in the low bits.
    const int32_t* merged;  // By rank.
    uint64_t multiplier;
    uint64_t slot_mask;

    static uint64_t PairOf(uint64_t left, uint64_t right) {
      return left << kIdBits | right;
    }
    uint64_t FirstSlot(uint64_t pair) const {
      return pair * multiplier >> 41 & slot_mask;
    }
    uint64_t SecondSlot(uint64_t pair) const {
      return pair * multiplier >> 24 & slot_mask;
    }

    uint32_t RankOf(uint32_t left, uint32_t right) const {
      const uint64_t pair = PairOf(left, right);
      const uint64_t first = slots[FirstSlot(pair)] ^ pair << kRankBits;
      const uint64_t second = slots[SecondSlot(pair)] ^ pair << kRankBits;
      const uint64_t least = std::min(first, second);
      return std::min<uint64_t>(least, kNoRank);
    }
  };
  View view() const {
    return {slots_.data(), merged_.data(), multiplier_, slots_.size() - 1};
  }

  // False if no merge can ever cross the place between two tokens, since none
  // has their characters on its two sides. A word may be cut there.
  bool MayJoin(int32_t left, int32_t right) const {
    return joins_[JoinOf(left, right)];
  }

  // No piece is made of more symbols.
  size_t longest_piece() const { return longest_piece_; }

  size_t MemoryBytes() const {
    return std::span(slots_).size_bytes() + std::span(merged_).size_bytes() +
           sizeof joins_;
  }

 private:
  static constexpr int kJoinBits = 20;

  bool PlaceAll(const BpeRules& rules);
  size_t JoinOf(int32_t left, int32_t right) const;

  const Vocab& vocab_;
  std::vector<uint64_t> slots_;
  std::vector<int32_t> merged_;
  size_t longest_piece_ = 1;
  uint64_t multiplier_ = 0;
  std::bitset<1 << kJoinBits> joins_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_BPE_MERGE_TABLE_H_
