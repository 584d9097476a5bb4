#ifndef BERTPREP_CC_CORE_PASSES_PROBE_H_
#define BERTPREP_CC_CORE_PASSES_PROBE_H_

#include "cc/core/passes/vectors.h"

namespace bertprep::passes {

// Looks every run up in the table of words, and lists those that it lacks. Each
// step is a loop over a block of runs, so no load waits for the one before it.
template <typename Lanes>
class Probe {
 public:
  Probe(const WordTable& table, Window& window)
      : table_(table.view()), window_(window) {}

  [[gnu::noinline]] void Run() {
    const int32_t count = window_.run_count;
    int32_t miss_count = 0;
    for (int32_t first = 0; first < count; first += kBlockSize) {
      const int32_t size = std::min(kBlockSize, count - first);
      HashRuns(first, size);
      FindSlots(size);
      miss_count += ListBits<Lanes>(~CompareSlots(first, size) & LowBits(size),
                                    first, &window_.missed_runs[miss_count]);
    }
    window_.miss_count = miss_count;
    window_.missed_runs[miss_count] = count;
  }

 private:
  using Ints = Lanes::Ints;
  using Unsigned = Lanes::Unsigned;
  using Bytes = Lanes::Bytes;

  static constexpr int32_t kBlockSize = 64;
  using Block = std::array<int32_t, kBlockSize>;

  void HashRuns(int32_t first, int32_t size) {
    const WordTable::View table = table_;
    const char* const text = window_.text.data();
    const int32_t* const starts = &window_.starts[first];
    for (int32_t i = 0; i < size; i += Lanes::kCount) {
      // The spaces up to the next run are NULs by now, so they serve as
      // padding.
      const Ints gaps = Load<Lanes>(starts + i + 1) - Load<Lanes>(starts + i);
      const auto sizes = Bytes((gaps < 16 ? gaps : 16) * 0x01010101);
      Ints parts[4];
      Unsigned keys[4];
      Lanes::GatherQuads(text, starts + i, parts);
#pragma GCC unroll 4
      for (int part = 0; part < 4; ++part) {
        const auto places = Bytes(Ints{} + 0x03020100 + 0x04040404 * part);
        keys[part] = Unsigned(parts[part] & Ints(places < sizes));
        Store<Lanes>(keys[part], &keys_[part][i]);
      }
      Unsigned hashes;
      WordTable::Hash(keys, hashes);
      Store<Lanes>(hashes >> table.group_bits_dropped, &groups_[i]);
      Store<Lanes>(hashes & table.slot_mask, &slots_[i]);
    }
  }

  // Makes `slots_` offsets in bytes.
  void FindSlots(int32_t size) {
    const uint8_t* const all_shifts = table_.shifts;
    for (int32_t i = 0; i < size; i += Lanes::kCount) {
      const Ints shifts = Lanes::Gather(all_shifts, &groups_[i]) & 0xFF;
      Store<Lanes>(
          (Load<Lanes>(&slots_[i]) ^ shifts) * int32_t{sizeof(WordTable::Slot)},
          &slots_[i]);
    }
  }

  // Writes an id for each run, and returns the bits of those whose id is right.
  uint64_t CompareSlots(int32_t first, int32_t size) {
    const WordTable::Slot* const all_slots = table_.slots;
    int32_t* const ids = &window_.ids[first];
    uint64_t found = 0;
    for (int32_t i = 0; i < size; i += Lanes::kCount) {
      Ints parts[4];
      Lanes::GatherQuads(all_slots, &slots_[i], parts);
      Store<Lanes>(Unsigned(parts[3]) >> WordTable::kIdShift, ids + i);
      // A run that is too long has bytes where the slot has its id.
      parts[3] &= (1 << WordTable::kIdShift) - 1;
      Ints differences = {};
#pragma GCC unroll 4
      for (int part = 0; part < 4; ++part) {
        differences |= parts[part] ^ Load<Lanes>(&keys_[part][i]);
      }
      found |= uint64_t{Lanes::Bits(differences == 0)} << i;
    }
    return found;
  }

  alignas(64) std::array<Block, 4> keys_;  // Sixteen bytes, padded with NUL.
  Block groups_;
  Block slots_;
  const WordTable::View table_;
  Window& window_;
};

}  // namespace bertprep::passes

#endif  // BERTPREP_CC_CORE_PASSES_PROBE_H_
