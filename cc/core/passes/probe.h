#ifndef BERTPREP_CC_CORE_PASSES_PROBE_H_
#define BERTPREP_CC_CORE_PASSES_PROBE_H_

#include "cc/core/passes/vectors.h"

namespace bertprep::passes {

// The pass that looks every run (roughly a word) up in the word table, and
// lists the runs that the table lacks. Each step is its own loop over 64 runs,
// so that their CPU cache misses overlap.
template <typename Lanes>
class Probe {
 public:
  Probe(const WordTable& table, Window& window)
      : table_(table.view()), window_(window) {}

  [[gnu::noinline]] void Run() {
    const int32_t count = window_.run_count;
    int32_t miss_count = 0;
    if (count > 0) Prepare(0, hashed_[0]);
    for (int32_t first = 0, turn = 0; first < count; first += kRunsAtOnce) {
      // Prefetch the hash table's slots for the next 64 runs while these 64 are
      // compared with theirs.
      const HashedRuns& runs = hashed_[turn];
      turn ^= 1;
      if (first + kRunsAtOnce < count)
        Prepare(first + kRunsAtOnce, hashed_[turn]);
      const int32_t size = std::min(kRunsAtOnce, count - first);
      miss_count +=
          ListBits<Lanes>(~CompareSlots(first, size, runs) & LowBits(size),
                          first, &window_.missed_runs[miss_count]);
    }
    window_.miss_count = miss_count;
    window_.missed_runs[miss_count] = count;
  }

 private:
  using Ints = Lanes::Ints;
  using Unsigned = Lanes::Unsigned;
  using Bytes = Lanes::Bytes;

  static constexpr int32_t kRunsAtOnce = 64;
  using Column = std::array<int32_t, kRunsAtOnce>;

  struct alignas(64) HashedRuns {
    // The first 16 bytes of each candidate word, padded with NUL, as four
    // 32-bit columns.
    std::array<Column, 4> keys;
    Column groups;
    Column slots;
  };

  // Finds and prefetches the hash table's slot for each of up to 64 candidate
  // words, starting at index `first`.
  void Prepare(int32_t first, HashedRuns& runs) {
    const int32_t size = std::min(kRunsAtOnce, window_.run_count - first);
    HashRuns(first, size, runs);
    FindSlots(size, runs);
    const auto* const slots = reinterpret_cast<const char*>(table_.slots);
#pragma GCC unroll 8
    for (int32_t i = 0; i < size; ++i)
      __builtin_prefetch(slots + runs.slots[i]);
  }

  // Loads the zero-padded first 16 bytes of each of `size` candidate words, and
  // hashes them.
  void HashRuns(int32_t first, int32_t size, HashedRuns& runs) {
    const WordTable::View table = table_;
    const char* const text = window_.text.data();
    const int32_t* const starts = &window_.starts[first];
    for (int32_t i = 0; i < size; i += Lanes::kCount) {
      // The scan has turned the spaces before the next run into NULs, so they
      // serve as the key's padding.
      const Ints gaps = Load<Lanes>(starts + i + 1) - Load<Lanes>(starts + i);
      const auto sizes = Bytes((gaps < 16 ? gaps : 16) * 0x01010101);
      Ints parts[4];
      Unsigned keys[4];
      Lanes::GatherQuads(text, starts + i, parts);
#pragma GCC unroll 4
      for (int part = 0; part < 4; ++part) {
        const auto byte_indexes =
            Bytes(Ints{} + 0x03020100 + 0x04040404 * part);
        keys[part] = Unsigned(parts[part] & Ints(byte_indexes < sizes));
        Store<Lanes>(keys[part], &runs.keys[part][i]);
      }
      Unsigned hashes;
      WordTable::Hash(keys, hashes);
      Store<Lanes>(hashes >> table.group_bits_dropped, &runs.groups[i]);
      Store<Lanes>(hashes & table.slot_mask, &runs.slots[i]);
    }
  }

  // Computes each word's final slot in the hash table, by applying the
  // displacement of its hash group (see WordTable). Stores the slot as a byte
  // offset, ready to be gathered.
  void FindSlots(int32_t size, HashedRuns& runs) {
    const uint8_t* const all_shifts = table_.shifts;
    for (int32_t i = 0; i < size; i += Lanes::kCount) {
      const Ints shifts = Lanes::Gather(all_shifts, &runs.groups[i]) & 0xFF;
      Store<Lanes>((Load<Lanes>(&runs.slots[i]) ^ shifts) *
                       int32_t{sizeof(WordTable::Slot)},
                   &runs.slots[i]);
    }
  }

  // Compares each candidate word with the word in the hash table's slot for it,
  // and returns a bit mask of those that are equal. Writes each slot's token id
  // to `window_.ids`, whether or not the words are equal.
  uint64_t CompareSlots(int32_t first, int32_t size, const HashedRuns& runs) {
    const WordTable::Slot* const all_slots = table_.slots;
    int32_t* const ids = &window_.ids[first];
    uint64_t found = 0;
    for (int32_t i = 0; i < size; i += Lanes::kCount) {
      Ints parts[4];
      Lanes::GatherQuads(all_slots, &runs.slots[i], parts);
      Store<Lanes>(Unsigned(parts[3]) >> WordTable::kIdShift, ids + i);
      // Clear the slot's id. A run longer than kMaxWordSize has nonzero bytes
      // there, so it cannot match.
      parts[3] &= (1 << WordTable::kIdShift) - 1;
      Ints differences = {};
#pragma GCC unroll 4
      for (int part = 0; part < 4; ++part) {
        differences |= parts[part] ^ Load<Lanes>(&runs.keys[part][i]);
      }
      found |= uint64_t{Lanes::Bits(differences == 0)} << i;
    }
    return found;
  }

  std::array<HashedRuns, 2> hashed_;
  const WordTable::View table_;
  Window& window_;
};

}  // namespace bertprep::passes

#endif  // BERTPREP_CC_CORE_PASSES_PROBE_H_
