#ifndef BERTPREP_CC_CORE_BPE_SYMBOLS_H_
#define BERTPREP_CC_CORE_BPE_SYMBOLS_H_

#include <cstddef>
#include <cstdint>
#include <memory>

#include "cc/core/bpe/merge_table.h"
#include "cc/core/passes/window.h"

namespace bertprep {

// A thread's scratch arrays for BPE's passes: the symbols (tokens being merged)
// of all the uncached runs (roughly words), end to end.
struct Symbols {
  // There may be more symbols than bytes, since BPE on characters might put a
  // "▁" before each word.
  static constexpr size_t kCapacity = Window::kMaxPieces;
  using Ints = Window::Array<int32_t, kCapacity>;

  // Values of `ids` that are not tokens: a symbol that was merged into its left
  // neighbour, and the terminator of a word.
  static constexpr int32_t kMergedAway = -1;
  static constexpr int32_t kRunEnd = -2;

  // A key describes two adjacent symbols, and has the rank of their merge in
  // its high bits. The low bits first hold the flags below. During merging they
  // hold the pair's position in its Fragment, so the least key is the leftmost
  // best merge.
  static constexpr int kPositionBits = 6;
  static constexpr int32_t kMaxFragment = 1 << kPositionBits;
  static constexpr int32_t kPositionMask = kMaxFragment - 1;
  static constexpr int32_t kNoMerge = MergeTable::kNoRank << kPositionBits;
  // No merge can ever cross between the two symbols.
  static constexpr int32_t kCut = 1;
  // The second symbol starts a word.
  static constexpr int32_t kEndsWord = 2;
  static constexpr int32_t kWordEnd = kNoMerge | kCut | kEndsWord;

  // Up to 64 consecutive symbols that can merge only with each other.
  struct Fragment {
    // Bit i is set while symbol `begin + i` has not been merged away.
    uint64_t live;
    int32_t begin;
  };

  // Two adjacent symbols, one of which a merge has just produced. Their rank is
  // still to be looked up.
  struct NewPair {
    int32_t left_id;
    int32_t right_id;
    uint32_t index;  // The index of the left symbol.
  };

  static Symbols& OfThisThread() {
    thread_local const auto symbols = std::make_unique<Symbols>();
    return *symbols;
  }

  int32_t count;
  Ints ids;
  // keys[i + 1] describes symbol i and the next surviving one. keys[0] is
  // kWordEnd.
  Ints keys;
  // Each symbol's begin and end byte offsets, as a PackedExtent. Set only if
  // the caller wants offsets.
  Ints extents;

  // Offsets in the uncached text (`fresh_text`). The passes cannot split the
  // word that contains such an offset, and leave it to the slow path.
  int32_t hard_count;
  Window::Array<int32_t, 2 * kCapacity> hard_offsets;

  // For each word, the index of its terminator among the collected pieces.
  Window::Array<int32_t> run_ends;

  // General scratch arrays, which each pass uses for its own purpose.
  Ints scratch_a;
  Ints scratch_b;
  Ints scratch_c;

  // The state of the merging rounds (rounds.h).
  Window::Array<Fragment, kCapacity / 2> fragments;
  Ints active;      // The indexes of the fragments that may still have a merge.
  Ints least_keys;  // The best merge of each fragment in `active`.
  Window::Array<NewPair, kCapacity> new_pairs;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_BPE_SYMBOLS_H_
