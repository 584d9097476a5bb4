#ifndef BERTPREP_CC_CORE_WORDPIECE_WALK_H_
#define BERTPREP_CC_CORE_WORDPIECE_WALK_H_

#include "cc/core/passes/vectors.h"
#include "cc/core/wordpiece/tiles.h"
#include "cc/core/wordpiece/wordpiece.h"

namespace bertprep::passes {

// WordPiece's greedy matching, on all the words among the packed characters
// (tiles) at once. One word's descent of the trie is a chain of cache misses
// and unpredictable branches. So in each round every word takes one step, and
// the searches that have ended are compacted out.
//
// A walk is the search for one piece. It has a trie node, that node's base, and
// a span: the tile where the piece begins, and the tile to try next. The id of
// a matched piece replaces its first tile, whose extent grows to cover the
// piece.
template <typename Lanes>
class Walk {
 public:
  Walk(const WordPiece& model, bool with_origins, Tiles& work)
      : model_(model),
        trie_(model.trie.view()),
        with_origins_(with_origins),
        work_(work) {}

  void Run() {
    work_.has_hard_word = false;
    for (int32_t count = Start(); count > 0;) {
      const int32_t going = Step(count);
      count = TakePieces(going, count - going);
    }
  }

 private:
  using Ints = Lanes::Ints;
  using PackedExtent = Window::PackedExtent;

  static constexpr int kBeginShift = 16;
  static constexpr int32_t kNextMask = (1 << kBeginShift) - 1;
  static constexpr int32_t kBothEnds = (1 << kBeginShift) + 1;

  bool IsInWord(int32_t at) const {
    return tile::KindOf(work_.tiles[at]) < tile::kAlone;
  }

  // Starts a trie search at each word, and returns how many. A word that is too
  // long is left to the slow path instead.
  [[gnu::noinline]] int32_t Start() {
    const int32_t tile_count = work_.tile_count;
    const auto longest = static_cast<int32_t>(model_.max_walked_word);
    int32_t* const firsts = work_.ended_spans.data();
    int32_t count = 0;
    for (int32_t i = 1; i < tile_count; i += Lanes::kCount) {
      const Ints before = Load<Lanes>(&work_.tiles[i - 1]) & tile::kKindMask;
      const Ints kinds = Load<Lanes>(&work_.tiles[i]) & tile::kKindMask;
      const uint32_t starts = Lanes::Bits((kinds < int32_t{tile::kAlone}) &
                                          (before >= int32_t{tile::kAlone}));
      count += ListLanes<Lanes>(starts, i, firsts + count);
    }
    firsts[count] = tile_count;

    const auto base = static_cast<int32_t>(trie_.nodes[Trie::kRoot].base);
    int32_t walks = 0;
    for (int32_t i = 0; i < count; ++i) {
      const int32_t first = firsts[i];
      if (firsts[i + 1] - first > longest && EndOfWord(first) - first > longest)
          [[unlikely]] {
        Replace(first, EndOfWord(first), tile::kHard);
        continue;
      }
      work_.walk_nodes[walks] = Trie::kRoot;
      work_.walk_bases[walks] = base;
      work_.walk_spans[walks++] = first * kBothEnds;
    }
    return walks;
  }

  // Advances `count` trie searches by one letter, and returns how many
  // succeeded. The others move to `ended_nodes` and `ended_spans`.
  [[gnu::noinline]] int32_t Step(int32_t count) {
    Tiles& work = work_;
    const Trie::Node* const trie = trie_.nodes;
    // The unused lanes of the last vector gather too, so give them valid
    // indexes.
    Store<Lanes>(Ints{}, &work.walk_bases[count]);
    Store<Lanes>(Ints{}, &work.walk_spans[count]);
    int32_t* const offsets = work.walk_offsets.data();
    for (int32_t i = 0; i < count; i += Lanes::kCount) {
      const Ints nexts = Load<Lanes>(&work.walk_spans[i]) & kNextMask;
      Store<Lanes>(nexts * int32_t{sizeof(int32_t)}, offsets + i);
    }
    for (int32_t i = 0; i < count; i += Lanes::kCount) {
      const Ints tiles = Lanes::Gather(work.tiles.data(), offsets + i);
      const Ints is_letter =
          (tiles & tile::kKindMask) == int32_t{tile::kLetter};
      const Ints children = Load<Lanes>(&work.walk_bases[i]) +
                            (tiles >> tile::kKindBits & is_letter);
      Store<Lanes>(children, &work.walk_bases[i]);
      Store<Lanes>(children * int32_t{sizeof *trie}, offsets + i);
    }
    PrefetchSubtrees(offsets, count);
    int32_t going = 0;
    for (int32_t i = 0; i < count; i += Lanes::kCount) {
      const Ints nodes = Load<Lanes>(&work.walk_nodes[i]);
      const Ints spans = Load<Lanes>(&work.walk_spans[i]);
      const Ints children = Load<Lanes>(&work.walk_bases[i]);
      Ints fields[4];
      Lanes::GatherQuads(trie, offsets + i, fields);
      const Ints bases = fields[offsetof(Trie::Node, base) / 4];
      const Ints parents = fields[offsetof(Trie::Node, parent) / 4];
      const uint32_t live = LiveBits<Lanes>(count - i);
      const uint32_t fits = Lanes::Bits(parents == nodes) & live;

      StoreChosen<Lanes>(nodes, live ^ fits, &work.ended_nodes[i - going]);
      StoreChosen<Lanes>(spans, live ^ fits, &work.ended_spans[i - going]);
      StoreChosen<Lanes>(children, fits, &work.walk_nodes[going]);
      StoreChosen<Lanes>(bases, fits, &work.walk_bases[going]);
      StoreChosen<Lanes>(spans + 1, fits, &work.walk_spans[going]);
      going += std::popcount(fits);
    }
    return going;
  }

  // The trie is laid out depth first, so the nodes of a search's next steps
  // tend to lie just after the one that it is about to load.
  [[gnu::always_inline]] void PrefetchSubtrees(const int32_t* offsets,
                                               int32_t count) const {
    constexpr uintptr_t kLineBytes = 64;
    constexpr uintptr_t kLines = 4;
    // An integer, since the last lines may lie past the end of the trie.
    const auto trie = reinterpret_cast<uintptr_t>(trie_.nodes);
    for (int32_t i = 0; i < count; ++i) {
#pragma GCC unroll 4
      for (uintptr_t line = 0; line < kLines; ++line) {
        const uintptr_t address = trie + offsets[i] + line * kLineBytes;
        // NOLINTNEXTLINE(performance-no-int-to-ptr): it is never dereferenced.
        __builtin_prefetch(reinterpret_cast<const void*>(address));
      }
    }
  }

  // For each ended search, records the longest token that it passed, and starts
  // a new search after that token if the word continues. Returns the new number
  // of searches, of which `count` were still running.
  [[gnu::noinline]] int32_t TakePieces(int32_t count, int32_t ended_count) {
    Tiles& work = work_;
    const auto [trie, root] = trie_;
    const auto base = static_cast<int32_t>(trie[root].base);
    const bool with_origins = with_origins_;
    for (int32_t i = 0; i < ended_count; ++i) {
      const Trie::Node& node = trie[work.ended_nodes[i]];
      const int32_t span = work.ended_spans[i];
      const int32_t begin = span >> kBeginShift;
      const int32_t end = (span & kNextMask) - node.steps_past;
      if (end <= begin) [[unlikely]] {
        GiveUp(begin);
        continue;
      }
      work.tiles[begin] = tile::Of(tile::kPiece, node.id);
      if (with_origins) work_.Cover(begin, end);
      work.walk_nodes[count] = static_cast<int32_t>(root);
      work.walk_bases[count] = base;
      work.walk_spans[count] = end * kBothEnds;
      count += static_cast<int32_t>(IsInWord(end));
    }
    return count;
  }

  // Handles a word in which no token matches at the character index `failed`.
  // The word becomes the unknown token, or goes to the slow path if one of its
  // characters needs the full Normalizer or might begin an added token
  // (kComplex).
  [[gnu::noinline]] void GiveUp(int32_t failed) {
    int32_t begin = failed;
    while (IsInWord(begin - 1)) --begin;
    int32_t end = failed;
    bool is_hard = false;
    for (; IsInWord(end); ++end) {
      is_hard |= tile::KindOf(work_.tiles[end]) == tile::kComplex;
    }
    Replace(begin, end, is_hard ? tile::kHard : tile::kPiece);
  }

  // Replaces the word [begin, end) with one packed entry (tile). If `kind` is
  // kHard, the entry sends the word to the slow path. If it is kPiece, the
  // entry is the unknown token.
  void Replace(int32_t begin, int32_t end, tile::Kind kind) {
    int32_t* const tiles = work_.tiles.data();
    int32_t* const extents = work_.tile_extents.data();
    std::fill(tiles + begin, tiles + end, tile::Of(tile::kLetter));
    if (kind == tile::kHard) {
      work_.has_hard_word = true;
      tiles[begin] = tile::Of(kind, Tiles::kHardId);
      // The slow path must see all the bytes between the neighbouring tiles,
      // including characters that decoding dropped.
      extents[begin] = PackedExtent::Of(PackedExtent::End(extents[begin - 1]),
                                        PackedExtent::Begin(extents[end]));
    } else {
      tiles[begin] = tile::Of(kind, model_.vocab().options().unk_id);
      work_.Cover(begin, end);
    }
  }

  int32_t EndOfWord(int32_t at) const {
    while (IsInWord(at)) ++at;
    return at;
  }

  const WordPiece& model_;
  const Trie::View trie_;
  const bool with_origins_;
  Tiles& work_;
};

}  // namespace bertprep::passes

#endif  // BERTPREP_CC_CORE_WORDPIECE_WALK_H_
