#ifndef BERTPREP_CC_CORE_BPE_ROUNDS_H_
#define BERTPREP_CC_CORE_BPE_ROUNDS_H_

#include "cc/core/bpe/symbols.h"
#include "cc/core/passes/fresh_runs.h"
#include "cc/core/passes/vectors.h"

namespace bertprep::passes {

// Applies BPE's merges to all fragments at once. A fragment is a part of a word
// that no merge can cross out of. One word's merges are a chain of cache misses
// and unpredictable branches, so in each round every fragment makes one merge,
// and finished fragments are compacted out. Symbols never move: the right one
// of a merged pair is only marked as gone.
template <typename Lanes>
class Rounds {
 public:
  Rounds(const MergeTable& table, Symbols& symbols)
      : table_(table.view()), symbols_(symbols) {}

  // Merges until no adjacent pair of symbols can be merged. `are_bytes` says
  // that symbol i is byte i of the uncached words' text (`fresh_text`).
  void Run(bool are_bytes) {
    for (int32_t count = Start(are_bytes); count > 0;) {
      FindLeastKeys(count);
      count = DropEnded(count);
      RankNewPairs(MergeOnePairEach(count));
    }
  }

 private:
  using Ints = Lanes::Ints;
  using Fragment = Symbols::Fragment;

  // Lists the fragments (parts of words that no merge can cross out of) that
  // have two or more symbols, and returns how many. One that is longer than
  // kMaxFragment is left to the slow path.
  [[gnu::noinline]] int32_t Start(bool are_bytes) {
    int32_t* const keys = symbols_.keys.data();
    int32_t* const begins = symbols_.scratch_a.data();
    int32_t* const ends = symbols_.scratch_b.data();
    const int32_t symbol_count = symbols_.count;
    std::fill_n(keys + symbol_count, Lanes::kCount + 1, Symbols::kWordEnd);
    int32_t begin_count = 0;
    int32_t end_count = 0;
    uint32_t last_cut = 1;
    for (int32_t i = 0; i < symbol_count; i += Lanes::kCount) {
      const Ints some = Load<Lanes>(keys + i + 1);
      Store<Lanes>(some & ~Symbols::kPositionMask, keys + i + 1);
      const uint32_t cuts = Lanes::Bits((some & Symbols::kCut) != 0);
      const uint32_t follows_cut =
          (cuts << 1 | last_cut) & LiveBits<Lanes>(Lanes::kCount);
      begin_count +=
          ListLanes<Lanes>(follows_cut & ~cuts, i, begins + begin_count);
      end_count +=
          ListLanes<Lanes>(cuts & ~follows_cut, i + 1, ends + end_count);
      last_cut = cuts >> (Lanes::kCount - 1);
    }
    int32_t count = 0;
    for (int32_t i = 0; i < begin_count; ++i) {
      const int32_t size = ends[i] - begins[i];
      if (size > Symbols::kMaxFragment) [[unlikely]] {
        symbols_.hard_offsets[symbols_.hard_count++] =
            are_bytes
                ? begins[i]
                : Window::PackedExtent::Begin(symbols_.extents[begins[i]]);
        continue;
      }
      symbols_.fragments[count] = {~uint64_t{0} >> (64 - size), begins[i]};
      symbols_.active[count] = count;
      ++count;
    }
    return count;
  }

  // Finds the next merge of each unfinished fragment of a word: the pair of
  // lowest rank, and the leftmost on a tie.
  [[gnu::noinline]] void FindLeastKeys(int32_t count) {
    constexpr int32_t kUsualSize = 16;
    const int32_t* const keys = &symbols_.keys[1];
    Symbols& symbols = symbols_;
    for (int32_t i = 0; i < count; ++i) {
      const auto [live, begin] = symbols.fragments[symbols.active[i]];
      const int32_t last = 63 - std::countl_zero(live);
      Ints least = Ints{} + Symbols::kNoMerge;
      int32_t done = 0;
      do {
#pragma GCC unroll 4
        for (int32_t j = 0; j < kUsualSize; j += Lanes::kCount) {
          const Ints positions = LaneNumbers<Lanes>() + (done + j);
          const Ints some = Load<Lanes>(keys + begin + done + j) | positions;
          const Ints lesser = some < least ? some : least;
          least = positions < last ? lesser : least;
        }
        done += kUsualSize;
      } while (done < last);
      symbols.least_keys[i] = Least<Lanes>(least);
    }
  }

  // Keeps only the fragments of words that still have a pair to merge, and
  // returns how many.
  int32_t DropEnded(int32_t count) {
    int32_t kept = 0;
    for (int32_t i = 0; i < count; i += Lanes::kCount) {
      const Ints keys = Load<Lanes>(&symbols_.least_keys[i]);
      const uint32_t bits =
          Lanes::Bits(keys < Symbols::kNoMerge) & LiveBits<Lanes>(count - i);
      StoreChosen<Lanes>(Load<Lanes>(&symbols_.active[i]), bits,
                         &symbols_.active[kept]);
      StoreChosen<Lanes>(keys, bits, &symbols_.least_keys[kept]);
      kept += std::popcount(bits);
    }
    return kept;
  }

  // Applies the lowest-ranked merge in each fragment of a word. Lists the
  // adjacent pairs that this creates in `new_pairs`, and returns how many.
  [[gnu::noinline]] int32_t MergeOnePairEach(int32_t count) {
    Symbols& symbols = symbols_;
    const int32_t* const merged = table_.merged;
    size_t made = 0;
    for (int32_t i = 0; i < count; ++i) {
      Fragment& fragment = symbols.fragments[symbols.active[i]];
      const uint32_t key = symbols.least_keys[i];
      const uint32_t position = key & Symbols::kPositionMask;
      const int32_t id = merged[key >> Symbols::kPositionBits];
      const auto [live, begin] = fragment;
      const uint64_t earlier = live & ~(~uint64_t{0} << position);
      const uint64_t later = live & ~uint64_t{1} << position;
      const uint64_t beyond = later & (later - 1);
      const uint32_t previous = begin + 63 - std::countl_zero(earlier | 1);
      const uint32_t left = begin + position;
      const uint32_t right = begin + __builtin_ctzll(later);
      const uint32_t next = begin + __builtin_ctzll(beyond | uint64_t{1} << 63);
      fragment.live = live ^ later ^ beyond;
      symbols.new_pairs[made] = {symbols.ids[previous], id, previous};
      made += static_cast<size_t>(earlier != 0);
      symbols.new_pairs[made] = {id, symbols.ids[next], left};
      made += static_cast<size_t>(beyond != 0);
      symbols.ids[left] = id;
      symbols.ids[right] = Symbols::kMergedAway;
      symbols.keys[right + 1] = Symbols::kNoMerge;
    }
    return static_cast<int32_t>(made);
  }

  // Looks up the ranks of the newly adjacent pairs. This is a separate loop so
  // that the cache misses of many lookups overlap.
  [[gnu::noinline]] void RankNewPairs(int32_t count) {
    const MergeTable::View table = table_;
    int32_t* const keys = &symbols_.keys[1];
    for (const auto [left_id, right_id, index] :
         std::span(symbols_.new_pairs.data(), count)) {
      keys[index] = static_cast<int32_t>(table.RankOf(left_id, right_id)
                                         << Symbols::kPositionBits);
    }
  }

  const MergeTable::View table_;
  Symbols& symbols_;
};

// Extends the extent of each surviving symbol over the symbols that were merged
// into it.
template <typename Lanes>
void CoverMergedSymbols(Symbols& symbols) {
  constexpr int32_t kEndMask = -(1 << Window::PackedExtent::kEndShift);
  for (int32_t i = symbols.count - 1; i > 0; --i) {
    const int32_t taken = symbols.ids[i] == Symbols::kMergedAway ? kEndMask : 0;
    symbols.extents[i - 1] ^=
        (symbols.extents[i - 1] ^ symbols.extents[i]) & taken;
  }
}

// Copies the surviving symbols to the window as pieces, with the terminator
// kRunEnd after those of each word, and returns how many it wrote.
// `symbols.run_ends` receives the index of each kRunEnd.
template <typename Lanes>
[[gnu::noinline]] int32_t CollectSymbols(Symbols& symbols, FreshRuns& runs) {
  int32_t* const ids = runs.ids();
  int32_t* const extents = runs.with_origins() ? runs.extents() : nullptr;
  const int32_t symbol_count = symbols.count;
  int32_t count = 0;
  int32_t run_count = 0;
  for (int32_t i = 0; i < symbol_count; i += Lanes::kCount) {
    const auto some = Load<Lanes>(&symbols.ids[i]);
    const uint32_t left = Lanes::Bits(some != Symbols::kMergedAway) &
                          LiveBits<Lanes>(symbol_count - i);
    const auto pieces = Lanes::Compress(some, left);
    Store<Lanes>(pieces, ids + count);
    if (extents != nullptr)
      StoreChosen<Lanes>(Load<Lanes>(&symbols.extents[i]), left,
                         extents + count);
    const uint32_t ends = Lanes::Bits(pieces == Symbols::kRunEnd) &
                          LiveBits<Lanes>(std::popcount(left));
    run_count += ListLanes<Lanes>(ends, count, &symbols.run_ends[run_count]);
    count += std::popcount(left);
  }
  return count;
}

}  // namespace bertprep::passes

#endif  // BERTPREP_CC_CORE_BPE_ROUNDS_H_
