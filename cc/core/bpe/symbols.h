#ifndef BERTPREP_CC_CORE_BPE_SYMBOLS_H_
#define BERTPREP_CC_CORE_BPE_SYMBOLS_H_

#include <cstddef>
#include <cstdint>
#include <memory>

#include "cc/core/bpe/merge_table.h"
#include "cc/core/passes/window.h"

namespace bertprep {

// What BPE's passes work on: the symbols of all the fresh runs, end to end.
struct Symbols {
  // A run of characters may gain a mark.
  static constexpr size_t kCapacity = Window::kMaxPieces;
  using Ints = Window::Array<int32_t, kCapacity>;

  // In place of an id.
  static constexpr int32_t kMergedAway = -1;
  static constexpr int32_t kRunEnd = -2;

  // A key is a rank in its high bits. While a fragment's least key is sought,
  // the low bits hold a position in the fragment; before, they hold flags.
  static constexpr int kPositionBits = 6;
  static constexpr int32_t kMaxFragment = 1 << kPositionBits;
  static constexpr int32_t kPositionMask = kMaxFragment - 1;
  static constexpr int32_t kNoMerge = MergeTable::kNoRank << kPositionBits;
  static constexpr int32_t kCut = 1;       // No merge crosses to the next.
  static constexpr int32_t kEndsWord = 2;  // The next symbol starts a word.
  static constexpr int32_t kWordEnd = kNoMerge | kCut | kEndsWord;

  // Symbols that are merged among themselves.
  struct Fragment {
    uint64_t live;  // A bit for each symbol that is left.
    int32_t begin;
  };

  // Two neighbours of which one has just been made.
  struct NewPair {
    int32_t left_id;
    int32_t right_id;
    uint32_t index;  // Of the left one.
  };

  static Symbols& OfThisThread() {
    thread_local const auto symbols = std::make_unique<Symbols>();
    return *symbols;
  }

  int32_t count;
  Ints ids;
  // keys[i + 1] is for symbols i and i + 1, and keys[0] is kWordEnd.
  Ints keys;
  Ints places;  // Only with origins.

  // Places in the fresh text whose runs the passes cannot split.
  int32_t hard_count;
  Window::Array<int32_t, 2 * kCapacity> hard_places;

  Window::Array<int32_t> run_ends;  // Among the collected pieces.

  // Each pass's own.
  Ints firsts;
  Ints seconds;
  Ints thirds;

  // The rounds' own.
  Window::Array<Fragment, kCapacity / 2> fragments;
  Ints going;       // The numbers of the fragments that have not ended.
  Ints least_keys;  // Beside those.
  Window::Array<NewPair, kCapacity> new_pairs;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_BPE_SYMBOLS_H_
