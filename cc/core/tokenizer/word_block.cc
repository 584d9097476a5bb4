#include "cc/core/tokenizer/word_block.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "cc/core/base/utf8.h"

namespace bertprep {
namespace {

using Action = CharTable::Action;
using Entry = CharTable::Entry;

constexpr size_t kUsualSize = 1024;
constexpr size_t kCapacity =
    kUsualSize + CompiledVocab::kMaxShortWord + CharTable::kMaxExpansion + 1;
constexpr size_t kSlotsAPiece = 4;
constexpr size_t kAsciiWorthAScan = 64;

static_assert(CompiledVocab::kMaxShortWord < Trie::kFar);

// In place of an id.
constexpr int32_t kLetter = kNoId - 1;
constexpr int32_t kSpace = kNoId - 2;

// The search for the piece that begins at slot `begin`: it is at `node`, and
// about to try slot `pos`. It is one integer, so that it is chosen in one step.
class Walk {
 public:
  Walk() = default;
  Walk(uint32_t root, uint64_t begin)
      : bits_(begin << 48 | begin << 32 | root) {}

  uint32_t node() const { return static_cast<uint32_t>(bits_); }
  int pos() const { return static_cast<uint16_t>(bits_ >> 32); }
  int begin() const { return static_cast<int>(bits_ >> 48); }

  // Goes down to `child` if it `fits`, and otherwise becomes `other`.
  void Step(bool fits, uint32_t child, Walk other) {
    const uint64_t deeper = ((bits_ >> 32) + 1) << 32 | child;
    bits_ =
        other.bits_ ^ ((other.bits_ ^ deeper) & -static_cast<uint64_t>(fits));
  }

 private:
  uint64_t bits_;
};

// A slot for each normalized character. That of punctuation has its id from the
// start, and the first of each piece gets one when its walk ends.
template <bool kOrigins>
class Block {
 public:
  explicit Block(const TextJob& job) : job_(job) {}

  BlockEnd Take(size_t pos) {
    const BlockEnd end = Read(pos);
    Split();
    Append();
    return end;
  }

 private:
  BlockEnd Read(size_t pos) {
    const std::string_view text = job_.text.substr(0, job_.end);
    const CharTable& table = job_.compiled.chars;
    const size_t longest = job_.compiled.max_block_word;
    const size_t wanted =
        std::min(kUsualSize, kSlotsAPiece * (job_.full_size - job_.out.size()));
    symbols_[0] = kNoSymbol;  // So that each word has one before it.
    size_t size = 1;
    do {
      const size_t word_pos = pos;
      const size_t first = size;
      Extent extent = {};
      Entry after(Action::kSpace);
      while (pos < text.size() && size - first <= longest) {
        const auto [code, bytes] = utf8::Decode(text, pos);
        extent = Extent::Of(pos, pos + bytes);
        pos += bytes;
        const Entry entry = table[code];
        if (entry.action() == Action::kLetter) [[likely]] {
          Set(size++, entry.symbol(), kLetter, extent);
        } else if (entry.action() >= Action::kSpace) {
          after = entry;
          break;
        } else if (entry.action() == Action::kLetters) {
          for (const Symbol symbol : table.Expansion(entry)) {
            Set(size++, symbol, kLetter, extent);
          }
        } else if (kOrigins && entry.action() == Action::kAccent &&
                   size > first && extents_[size - 1].end == extent.begin) {
          extents_[size - 1].end = extent.end;
        }
      }
      if (size - first > longest || after.action() == Action::kComplex) {
        return {word_pos, true};
      }
      walks_[walk_count_] = Walk(Trie::kRoot, first);
      walk_count_ += static_cast<size_t>(size > first);
      if constexpr (kOrigins) lasts_[size] = size;
      Set(size++, kNoSymbol,
          after.action() == Action::kAlone ? after.id() : kSpace, extent);
      size_ = size;
    } while (pos < text.size() && size < wanted &&
             !utf8::AsciiAhead<kAsciiWorthAScan>(text, pos));
    return {pos, false};
  }

  void Set(size_t slot, Symbol symbol, int32_t id, Extent extent) {
    symbols_[slot] = symbol;
    ids_[slot] = id;
    if constexpr (kOrigins) extents_[slot] = extent;
  }

  // The walks wait in a ring, and each takes one step when its turn comes.
  void Split() {
    const auto [nodes, suffix_root] = job_.compiled.trie.view();
    size_t tail = walk_count_;
    for (size_t head = 0; head != tail; ++head) {
      Walk walk = walks_[head % walks_.size()];
      const int begin = walk.begin();
      const Trie::Node node = nodes[walk.node()];
      const uint32_t child = node.base + symbols_[walk.pos()];
      const bool fits = nodes[child].parent == walk.node();
      const int end = std::max<int>(walk.pos() - node.steps_past, begin);
      if (end + static_cast<int>(fits) == begin) [[unlikely]] {
        MakeUnknown(begin);
        continue;
      }
      ids_[begin] = node.id;
      if constexpr (kOrigins) lasts_[begin] = end - 1;
      walk.Step(fits, child, Walk(suffix_root, end));
      walks_[tail % walks_.size()] = walk;
      tail +=
          static_cast<size_t>(fits) | static_cast<size_t>(ids_[end] == kLetter);
      __builtin_prefetch(nodes + nodes[walk.node()].base +
                         symbols_[walk.pos()]);
    }
  }

  void MakeUnknown(size_t failed) {
    size_t begin = failed;
    while (symbols_[begin - 1] != kNoSymbol) --begin;
    size_t end = failed + 1;
    while (ids_[end] == kLetter) ++end;
    std::fill(&ids_[begin], &ids_[end], kLetter);
    ids_[begin] = job_.compiled.vocab.options().unk_id;
    if constexpr (kOrigins) lasts_[begin] = end - 1;
  }

  void Append() const {
    int32_t* const ids = job_.out.ids.Room(size_);
    std::array<uint16_t, kOrigins ? kCapacity : 0> begins;
    size_t count = 0;
    for (size_t i = 1; i < size_; ++i) {
      const int32_t id = ids[count] = ids_[i];
      if constexpr (kOrigins) begins[count] = i;
      count += static_cast<size_t>(id > kLetter);
    }
    job_.out.ids.Commit(count);
    if constexpr (kOrigins) {
      Origin* const origins = job_.out.origins.Room(count);
      for (size_t i = 0; i < count; ++i) {
        const size_t begin = begins[i];
        origins[i] = {
            {extents_[begin].begin, extents_[lasts_[begin]].end},
            std::min(symbols_[begin - 1], symbols_[begin]) == kNoSymbol};
      }
      job_.out.origins.Commit(count);
    }
  }

  const TextJob& job_;
  size_t size_ = 0;
  size_t walk_count_ = 0;
  // To clear these would take longer than most blocks do.
  std::array<Symbol, kCapacity> symbols_;
  std::array<int32_t, kCapacity> ids_;
  std::array<Extent, kOrigins ? kCapacity : 0> extents_;
  std::array<uint16_t, kOrigins ? kCapacity : 0> lasts_;  // Of each piece.
  std::array<Walk, kUsualSize> walks_;
};

}  // namespace

BlockEnd TakeBlock(const TextJob& job, size_t pos) {
  return job.out.with_origins ? Block<true>(job).Take(pos)
                              : Block<false>(job).Take(pos);
}

}  // namespace bertprep
