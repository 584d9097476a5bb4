#include "cc/core/passes/word_table.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>
#include <numeric>
#include <string_view>

namespace bertprep {
namespace {

constexpr size_t kShiftCount = 256;
constexpr size_t kSlotsAGroup = 4;

bool IsFree(const WordTable::Slot& slot) { return slot.parts[0] == 0; }

// Whether two slots of the hash table hold the same word, ignoring their ids.
bool HoldSameWord(WordTable::Slot a, WordTable::Slot b) {
  a.parts[3] <<= 32 - WordTable::kIdShift;
  b.parts[3] <<= 32 - WordTable::kIdShift;
  return a.parts == b.parts;
}

}  // namespace

WordTable::WordTable(std::span<const WholeWord> entries) {
  std::vector<HashedSlot> words;
  words.reserve(entries.size());
  for (const auto& [run, id] : entries) {
    if (run.empty() || run.size() > kMaxWordSize) continue;
    auto& [slot, hash] = words.emplace_back();
    std::memcpy(slot.parts.data(), run.data(), run.size());
    Hash(slot.parts.data(), hash);
    slot.parts[3] |= static_cast<uint32_t>(id) << kIdShift;
  }
  slots_.resize(std::bit_ceil(words.size() * 9 / 8 + kShiftCount));
  const size_t group_count = slots_.size() / kSlotsAGroup;
  shifts_.resize(group_count + sizeof(uint32_t));
  group_bits_dropped_ = 32 - std::countr_zero(group_count);

  // Sort the words by group. A counting sort is stable, so common words stay
  // first in their group.
  std::vector<uint32_t> ends(group_count + 1);
  for (const HashedSlot& word : words)
    ++ends[(word.hash >> group_bits_dropped_) + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<HashedSlot> sorted(words.size());
  for (const HashedSlot& word : words) {
    sorted[ends[word.hash >> group_bits_dropped_]++] = word;
  }
  std::vector<std::span<const HashedSlot>> groups;
  for (size_t begin = 0; const size_t end : ends) {
    if (end > begin) groups.emplace_back(&sorted[begin], end - begin);
    begin = end;
  }
  // Insert the largest groups first, while most slots are still free.
  std::ranges::stable_sort(groups, std::greater(),
                           &std::span<const HashedSlot>::size);
  for (const std::span<const HashedSlot> group : groups) InsertGroup(group);
}

// Chooses the displacement that puts most of a hash group's words in free slots
// of the table, and stores those words.
void WordTable::InsertGroup(std::span<const HashedSlot> group) {
  const auto slot_of = [&](const HashedSlot& word, size_t shift) -> Slot& {
    return slots_[(word.hash & (slots_.size() - 1)) ^ shift];
  };
  uint8_t& best = shifts_[group.front().hash >> group_bits_dropped_];
  size_t most = 0;
  for (size_t shift = 0; shift < kShiftCount && most < group.size(); ++shift) {
    const size_t placed = std::ranges::count_if(
        group,
        [&](const HashedSlot& word) { return IsFree(slot_of(word, shift)); });
    if (placed <= most) continue;
    most = placed;
    best = shift;
  }
  // If a word is listed twice, its last id wins. If two different words
  // collide, the first keeps the slot.
  for (const HashedSlot& word : group) {
    Slot& slot = slot_of(word, best);
    if (IsFree(slot) || HoldSameWord(slot, word.slot)) slot = word.slot;
  }
}

}  // namespace bertprep
