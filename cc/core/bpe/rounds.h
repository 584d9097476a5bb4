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
    for (int32_t count = Start(are_bytes); (count = FindLeastKeys(count)) > 0;)
      MergeOnePairEach(count);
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
      symbols_.fragments[count++] = {~uint64_t{0} >> (64 - size), begins[i], 0};
    }
    return count;
  }

  // Keeps the fragments that have a pair to merge, and returns how many.
  [[gnu::noinline]] int32_t FindLeastKeys(int32_t count) {
    constexpr int32_t kUsualSize = 16;
    const int32_t* const keys = &symbols_.keys[1];
    Fragment* const fragments = symbols_.fragments.data();
    int32_t kept = 0;
    for (int32_t i = 0; i < count; ++i) {
      const uint64_t live = fragments[i].live;
      const int32_t begin = fragments[i].begin;
      const int32_t last = 63 - std::countl_zero(live);
      Ints least = Ints{} + Symbols::kNoMerge;
      int32_t done = 0;
      do {
#pragma GCC unroll 4
        for (int32_t j = 0; j < kUsualSize; j += Lanes::kCount) {
          const Ints positions = LaneNumbers<Lanes>() + (done + j);
          const Ints some = Load<Lanes>(keys + begin + done + j) | positions;
          least = positions < last ? (some < least ? some : least) : least;
        }
        done += kUsualSize;
      } while (done < last);
      const int32_t key = Least<Lanes>(least);
      fragments[kept] = {live, begin, key};
      kept += static_cast<int32_t>(key < Symbols::kNoMerge);
    }
    return kept;
  }

  [[gnu::noinline]] void MergeOnePairEach(int32_t count) {
    const MergeTable::View table = table_;
    int32_t* const all_ids = symbols_.ids.data();
    int32_t* const all_keys = &symbols_.keys[1];
    for (Fragment& fragment : std::span(symbols_.fragments.data(), count)) {
      int32_t* const ids = all_ids + fragment.begin;
      int32_t* const keys = all_keys + fragment.begin;
      const int32_t left = fragment.least_key & Symbols::kPositionMask;
      const int32_t id =
          table.merged[fragment.least_key >> Symbols::kPositionBits];
      const uint64_t live = fragment.live;
      const uint64_t later = live & ~uint64_t{1} << left;
      const int right = std::countr_zero(later);
      // A missing neighbour is the first symbol. The key that this gives is
      // overwritten, or lies past those that are read.
      const int next =
          std::countr_zero(later & (later - 1)) & Symbols::kPositionMask;
      const int previous =
          63 - std::countl_zero((live & ~(~uint64_t{0} << left)) | 1);
      const uint32_t rank_before = table.RankOf(ids[previous], id);
      const uint32_t rank_after = table.RankOf(id, ids[next]);
      fragment.live = live ^ uint64_t{1} << right;
      ids[left] = id;
      ids[right] = Symbols::kMergedAway;
      keys[right] = Symbols::kNoMerge;
      keys[previous] =
          static_cast<int32_t>(rank_before << Symbols::kPositionBits);
      keys[left] = static_cast<int32_t>(rank_after << Symbols::kPositionBits);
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
