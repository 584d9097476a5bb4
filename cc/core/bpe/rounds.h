#ifndef BERTPREP_CC_CORE_BPE_ROUNDS_H_
#define BERTPREP_CC_CORE_BPE_ROUNDS_H_

#include "cc/core/bpe/symbols.h"
#include "cc/core/passes/fresh_runs.h"
#include "cc/core/passes/vectors.h"

namespace bertprep::passes {

// BPE on all the fragments among the symbols. One word's merges are a chain of
// cache misses and of branches that cannot be foreseen. So in each round every
// fragment makes one merge, and those that have ended are squeezed out. No
// symbol moves: the right one of a pair is only marked as gone.
template <typename Lanes>
class Rounds {
 public:
  Rounds(const MergeTable& table, Symbols& symbols)
      : table_(table.view()), symbols_(symbols) {}

  // If the symbols are bytes, each one's index is its place in the fresh text.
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

  // Lists the fragments of two symbols or more, and returns how many.
  [[gnu::noinline]] int32_t Start(bool are_bytes) {
    int32_t* const keys = symbols_.keys.data();
    int32_t* const begins = symbols_.firsts.data();
    int32_t* const ends = symbols_.seconds.data();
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
        symbols_.hard_places[symbols_.hard_count++] =
            are_bytes ? begins[i]
                      : Window::Place::Begin(symbols_.places[begins[i]]);
        continue;
      }
      symbols_.fragments[count] = {~uint64_t{0} >> (64 - size), begins[i]};
      symbols_.going[count] = count;
      ++count;
    }
    return count;
  }

  [[gnu::noinline]] void FindLeastKeys(int32_t count) {
    constexpr int32_t kUsualSize = 16;
    const int32_t* const keys = &symbols_.keys[1];
    Symbols& symbols = symbols_;
    for (int32_t i = 0; i < count; ++i) {
      const auto [live, begin] = symbols.fragments[symbols.going[i]];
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

  // Keeps the fragments that have a pair to merge, and returns how many.
  int32_t DropEnded(int32_t count) {
    int32_t kept = 0;
    for (int32_t i = 0; i < count; i += Lanes::kCount) {
      const Ints keys = Load<Lanes>(&symbols_.least_keys[i]);
      const uint32_t bits =
          Lanes::Bits(keys < Symbols::kNoMerge) & LiveBits<Lanes>(count - i);
      StoreChosen<Lanes>(Load<Lanes>(&symbols_.going[i]), bits,
                         &symbols_.going[kept]);
      StoreChosen<Lanes>(keys, bits, &symbols_.least_keys[kept]);
      kept += std::popcount(bits);
    }
    return kept;
  }

  // Lists the pairs that this makes, and returns how many.
  [[gnu::noinline]] int32_t MergeOnePairEach(int32_t count) {
    Symbols& symbols = symbols_;
    const int32_t* const merged = table_.merged;
    size_t made = 0;
    for (int32_t i = 0; i < count; ++i) {
      Fragment& fragment = symbols.fragments[symbols.going[i]];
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

  // A loop of its own, so that many look-ups wait for memory together.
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

// Makes the place of each symbol cover those that were merged into it.
template <typename Lanes>
void CoverMergedSymbols(Symbols& symbols) {
  constexpr int32_t kEndMask = -(1 << Window::Place::kEndShift);
  for (int32_t i = symbols.count - 1; i > 0; --i) {
    const int32_t taken = symbols.ids[i] == Symbols::kMergedAway ? kEndMask : 0;
    symbols.places[i - 1] ^=
        (symbols.places[i - 1] ^ symbols.places[i]) & taken;
  }
}

// Copies the symbols that are left to the window, with one after each run's,
// and returns how many. It lists those ends in `symbols.run_ends`.
template <typename Lanes>
[[gnu::noinline]] int32_t CollectSymbols(Symbols& symbols, FreshRuns& runs) {
  int32_t* const ids = runs.ids();
  int32_t* const places = runs.with_origins() ? runs.places() : nullptr;
  const int32_t symbol_count = symbols.count;
  int32_t count = 0;
  int32_t run_count = 0;
  for (int32_t i = 0; i < symbol_count; i += Lanes::kCount) {
    const auto some = Load<Lanes>(&symbols.ids[i]);
    const uint32_t left = Lanes::Bits(some != Symbols::kMergedAway) &
                          LiveBits<Lanes>(symbol_count - i);
    const auto pieces = Lanes::Compress(some, left);
    Store<Lanes>(pieces, ids + count);
    if (places != nullptr)
      StoreChosen<Lanes>(Load<Lanes>(&symbols.places[i]), left, places + count);
    const uint32_t ends = Lanes::Bits(pieces == Symbols::kRunEnd) &
                          LiveBits<Lanes>(std::popcount(left));
    run_count += ListLanes<Lanes>(ends, count, &symbols.run_ends[run_count]);
    count += std::popcount(left);
  }
  return count;
}

}  // namespace bertprep::passes

#endif  // BERTPREP_CC_CORE_BPE_ROUNDS_H_
