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

// Maps each pair of tokens that BPE merges to its rank. It is a cuckoo hash
// table: a pair is in one of two slots, so a lookup is two independent loads
// and no branch.
class MergeTable {
 public:
  static constexpr int kRankBits = 20;
  static constexpr int kIdBits = 22;
  static constexpr uint32_t kNoRank = (1 << kRankBits) - 1;
  static_assert(BpeRules::kMaxMerges <= kNoRank &&
                kMaxVocabTokens <= 1 << kIdBits);

  MergeTable(const Vocab& vocab, const BpeRules& rules);

  // The table by value, small enough for a hot loop to keep in registers.
  struct View {
    const uint64_t* slots;  // Each slot is `pair << kRankBits | rank`.
    // The id that each merge produces, indexed by rank.
    const int32_t* merged;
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

    // Returns the rank of the merge of two ids, or kNoRank if there is none.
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

  // Returns false if no merge can ever cross the boundary between two adjacent
  // tokens, because no merge rule joins a token that ends as `left` does to one
  // that begins as `right` does. The word can then be cut there, and each side
  // merged alone.
  bool MayJoin(int32_t left, int32_t right) const {
    return joins_[JoinOf(left, right)];
  }

  // An upper bound on how many initial symbols one piece is merged from.
  size_t longest_piece() const { return longest_piece_; }

  size_t MemoryBytes() const {
    return std::span(slots_).size_bytes() + std::span(merged_).size_bytes() +
           sizeof joins_;
  }

 private:
  static constexpr int kJoinBits = 20;

  bool InsertAll(const BpeRules& rules);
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
