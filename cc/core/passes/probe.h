#ifndef BERTPREP_CC_CORE_PASSES_PROBE_H_
#define BERTPREP_CC_CORE_PASSES_PROBE_H_

#include "cc/core/passes/vectors.h"

namespace bertprep::passes {

// The pass that looks every run up in the word table, and lists the misses.
// Each step is its own loop over 64 runs, so that their cache misses overlap.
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

  // Loads the zero-padded key of each of `size` runs, and hashes it.
  void HashRuns(int32_t first, int32_t size) {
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
        Store<Lanes>(keys[part], &keys_[part][i]);
      }
      Unsigned hashes;
      WordTable::Hash(keys, hashes);
      Store<Lanes>(hashes >> table.group_bits_dropped, &groups_[i]);
      Store<Lanes>(hashes & table.slot_mask, &slots_[i]);
    }
  }

  // Applies each group's displacement to `slots_`, and converts the slots to
  // byte offsets for the gather.
  void FindSlots(int32_t size) {
    const uint8_t* const all_shifts = table_.shifts;
    for (int32_t i = 0; i < size; i += Lanes::kCount) {
      const Ints shifts = Lanes::Gather(all_shifts, &groups_[i]) & 0xFF;
      Store<Lanes>(
          (Load<Lanes>(&slots_[i]) ^ shifts) * int32_t{sizeof(WordTable::Slot)},
          &slots_[i]);
    }
  }

  // Writes the id in each run's slot to the window, and returns a bit mask of
  // the runs that really match their slot's word.
  uint64_t CompareSlots(int32_t first, int32_t size) {
    const WordTable::Slot* const all_slots = table_.slots;
    int32_t* const ids = &window_.ids[first];
    uint64_t found = 0;
    for (int32_t i = 0; i < size; i += Lanes::kCount) {
      Ints parts[4];
      Lanes::GatherQuads(all_slots, &slots_[i], parts);
      Store<Lanes>(Unsigned(parts[3]) >> WordTable::kIdShift, ids + i);
      // Clear the slot's id. A run longer than kMaxWordSize has nonzero bytes
      // there, so it cannot match.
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

  // The first 16 bytes of each run, padded with NUL, as four 32-bit columns.
  alignas(64) std::array<Block, 4> keys_;
  Block groups_;
  Block slots_;
  const WordTable::View table_;
  Window& window_;
};

}  // namespace bertprep::passes

#endif  // BERTPREP_CC_CORE_PASSES_PROBE_H_
