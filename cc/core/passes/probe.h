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
    if (count > 0) Prepare(0, blocks_[0]);
    for (int32_t first = 0, turn = 0; first < count; first += kBlockSize) {
      // Prefetch the hash table's slots for the next 64 runs while these 64 are
      // compared with theirs.
      const Block& block = blocks_[turn];
      turn ^= 1;
      if (first + kBlockSize < count)
        Prepare(first + kBlockSize, blocks_[turn]);
      const int32_t size = std::min(kBlockSize, count - first);
      miss_count +=
          ListBits<Lanes>(~CompareSlots(first, size, block) & LowBits(size),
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
  using Column = std::array<int32_t, kBlockSize>;

  struct alignas(64) Block {
    // The first 16 bytes of each candidate word, padded with NUL, as four
    // 32-bit columns.
    std::array<Column, 4> keys;
    Column groups;
    Column slots;
  };

  // Finds and prefetches the hash table's slot for each of up to 64 candidate
  // words, starting at index `first`.
  void Prepare(int32_t first, Block& block) {
    const int32_t size = std::min(kBlockSize, window_.run_count - first);
    HashRuns(first, size, block);
    FindSlots(size, block);
    const auto* const slots = reinterpret_cast<const char*>(table_.slots);
#pragma GCC unroll 8
    for (int32_t i = 0; i < size; ++i)
      __builtin_prefetch(slots + block.slots[i]);
  }

  // Loads the zero-padded first 16 bytes of each of `size` candidate words, and
  // hashes them.
  void HashRuns(int32_t first, int32_t size, Block& block) {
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
        Store<Lanes>(keys[part], &block.keys[part][i]);
      }
      Unsigned hashes;
      WordTable::Hash(keys, hashes);
      Store<Lanes>(hashes >> table.group_bits_dropped, &block.groups[i]);
      Store<Lanes>(hashes & table.slot_mask, &block.slots[i]);
    }
  }

  // Computes each word's final slot in the hash table, by applying the
  // displacement of its hash group (see WordTable). Stores the slot as a byte
  // offset, ready to be gathered.
  void FindSlots(int32_t size, Block& block) {
    const uint8_t* const all_shifts = table_.shifts;
    for (int32_t i = 0; i < size; i += Lanes::kCount) {
      const Ints shifts = Lanes::Gather(all_shifts, &block.groups[i]) & 0xFF;
      Store<Lanes>((Load<Lanes>(&block.slots[i]) ^ shifts) *
                       int32_t{sizeof(WordTable::Slot)},
                   &block.slots[i]);
    }
  }

  // Compares each candidate word with the word in the hash table's slot for it,
  // and returns a bit mask of those that are equal. Writes each slot's token id
  // to `window_.ids`, whether or not the words are equal.
  uint64_t CompareSlots(int32_t first, int32_t size, const Block& block) {
    const WordTable::Slot* const all_slots = table_.slots;
    int32_t* const ids = &window_.ids[first];
    uint64_t found = 0;
    for (int32_t i = 0; i < size; i += Lanes::kCount) {
      Ints parts[4];
      Lanes::GatherQuads(all_slots, &block.slots[i], parts);
      Store<Lanes>(Unsigned(parts[3]) >> WordTable::kIdShift, ids + i);
      // Clear the slot's id. A run longer than kMaxWordSize has nonzero bytes
      // there, so it cannot match.
      parts[3] &= (1 << WordTable::kIdShift) - 1;
      Ints differences = {};
#pragma GCC unroll 4
      for (int part = 0; part < 4; ++part) {
        differences |= parts[part] ^ Load<Lanes>(&block.keys[part][i]);
      }
      found |= uint64_t{Lanes::Bits(differences == 0)} << i;
    }
    return found;
  }

  std::array<Block, 2> blocks_;
  const WordTable::View table_;
  Window& window_;
};

}  // namespace bertprep::passes

#endif  // BERTPREP_CC_CORE_PASSES_PROBE_H_
