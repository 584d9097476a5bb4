#ifndef BERTPREP_CC_CORE_BPE_BYTE_SYMBOLS_H_
#define BERTPREP_CC_CORE_BPE_BYTE_SYMBOLS_H_

#include "cc/core/bpe/bpe.h"
#include "cc/core/bpe/pattern.h"
#include "cc/core/bpe/symbols.h"
#include "cc/core/passes/characters.h"

namespace bertprep::passes {

// The first pass of byte-level BPE: makes an initial symbol of each byte of the
// uncached runs (roughly words), and marks the word boundaries of GPT-2's
// regular expression.
template <typename Lanes>
class ByteSymbols {
 public:
  ByteSymbols(const ByteTables& tables, const Window& window, Symbols& symbols)
      : tables_(tables),
        window_(window),
        symbols_(symbols),
        text_(window.fresh_text.data()),
        char_starts_(symbols.scratch_a.data()),
        traits_(&symbols.scratch_b[1]) {}

  void Run() {
    LookUpBytes();
    const int32_t char_count = FindCharacters<Lanes>(window_, char_starts_);
    LookUpCharacters(char_count);
    EndWords(ListWordStarts(char_count));
    if (!window_.with_origins) return;
    for (int32_t i = 0; i < symbols_.count; i += Lanes::kCount) {
      const Ints starts_word =
          (Load<Lanes>(&symbols_.keys[i]) & Symbols::kEndsWord) != 0;
      Store<Lanes>((LaneNumbers<Lanes>() + i) |
                       (starts_word & Window::PackedExtent::kStartsWord),
                   &symbols_.extents[i]);
    }
  }

 private:
  using Ints = Lanes::Ints;

  [[gnu::noinline]] void LookUpBytes() {
    const int32_t count = symbols_.count = window_.fresh_size;
    int32_t* const ids = symbols_.ids.data();
    int32_t* const keys = &symbols_.keys[1];
    const int32_t* const id_of_byte = tables_.ids.data();
    const int32_t* const key_of_pair = tables_.keys.data();
    const char* const text = text_;
    // Scalar loads are faster than a vector gather here.
    for (int32_t first = 0; first < count; first += 8) {
#pragma GCC unroll 8
      for (int32_t i = first; i < first + 8; ++i) {
        const auto pair = Load<Lanes, uint16_t>(text + i);
        ids[i] = id_of_byte[pair & 0xFF];
        keys[i] = key_of_pair[pair];
      }
    }
  }

  [[gnu::noinline]] void LookUpCharacters(int32_t count) {
    for (int32_t i = 0; i < count; i += Lanes::kCount) {
      const int32_t* const starts = char_starts_ + i;
      Store<Lanes>(
          CodesOf<Lanes>(Lanes::Gather(text_, starts),
                         Load<Lanes>(starts + 1) - Load<Lanes>(starts)),
          traits_ + i);
    }
    const uint8_t* const table = tables_.traits.data();
    traits_[-1] = ByteTables::kRunEnd;
    for (int32_t i = 0; i < count; i += Lanes::kCount) {
      Store<Lanes>(Lanes::Gather(table, traits_ + i) & 0xFF, traits_ + i);
    }
    for (int32_t i = 0; i < count; i += Lanes::kCount) {
      const Ints traits = Load<Lanes>(traits_ + i);
      const Ints doubts =
          (traits & ByteTables::kHard) |
          (traits & Load<Lanes>(traits_ + i - 1) << 1 & ByteTables::kFollows);
      if (const uint32_t bits =
              Lanes::Bits(doubts != 0) & LiveBits<Lanes>(count - i);
          bits != 0) [[unlikely]] {
        for (uint32_t left = bits; left != 0; left &= left - 1)
          RecheckCharacter(i + std::countr_zero(left));
      }
    }
  }

  // Computes the exact traits of character i, which is outside the table or may
  // be changed by normalization. If the character needs the slow path, adds its
  // offset to `hard_offsets`.
  [[gnu::noinline]] void RecheckCharacter(int32_t i) {
    const std::string_view before(text_, char_starts_[i]);
    const std::string_view bytes(text_ + char_starts_[i],
                                 text_ + char_starts_[i + 1]);
    traits_[i] = tables_.TraitsAfter(before, bytes);
    if ((traits_[i] & ByteTables::kHard) != 0)
      symbols_.hard_offsets[symbols_.hard_count++] = char_starts_[i];
  }

  // Lists the characters, other than the first after each of the scan's cuts,
  // at which a change of character class starts a word. Returns how many.
  [[gnu::noinline]] int32_t ListWordStarts(int32_t char_count) {
    constexpr auto kSpace =
        static_cast<int32_t>(unicode::CharacterClass::kSpace);
    int32_t count = 0;
    for (int32_t i = 0; i < char_count; i += Lanes::kCount) {
      const Ints before = Load<Lanes>(traits_ + i - 1);
      const Ints here = Load<Lanes>(traits_ + i);
      const Ints classes = here & ByteTables::kClassMask;
      const Ints differs = classes != (before & ByteTables::kClassMask);
      const Ints precedes_word =
          (Load<Lanes>(traits_ + i + 1) &
           (ByteTables::kClassMask | ByteTables::kRunEnd)) < kSpace;
      const Ints starts =
          classes == kSpace
              ? differs | precedes_word
              : differs & ((before & ByteTables::kSpaceByte) == 0);
      const uint32_t bits =
          Lanes::Bits(starts & (((before | here) & ByteTables::kRunEnd) == 0));
      count += ListLanes<Lanes>(bits & LiveBits<Lanes>(char_count - i), i,
                                &symbols_.scratch_c[count]);
    }
    return count;
  }

  // Marks a word boundary before each listed character. In a contraction such
  // as 's or 'll, the boundary moves from after the apostrophe to after the
  // letters.
  [[gnu::noinline]] void EndWords(int32_t count) {
    for (const int32_t i : std::span(symbols_.scratch_c.data(), count)) {
      int32_t start = char_starts_[i];
      if (text_[start - 1] == '\'') {
        const int32_t before = traits_[i - 2];
        const bool is_taken =
            (before & (ByteTables::kClassMask | ByteTables::kRunEnd)) == 0 ||
            (before & ByteTables::kSpaceByte) != 0;
        if (!is_taken) start += ContractionSize(text_[start], text_[start + 1]);
      }
      symbols_.keys[start] = Symbols::kWordEnd;
    }
  }

  const ByteTables& tables_;
  const Window& window_;
  Symbols& symbols_;
  const char* const text_;
  int32_t* const char_starts_;
  // The ByteTables traits of each character. Index -1 is valid too.
  int32_t* const traits_;
};

// Completes the extents of `count` pieces, which so far hold only their begin
// offsets. Each extent is widened to whole UTF-8 characters, and then loses the
// spaces that `trim_offsets` removes.
template <typename Lanes>
[[gnu::noinline]] void CompleteByteExtents(const ByteTables& tables,
                                           FreshRuns& runs, int32_t count,
                                           Symbols& symbols) {
  using Ints = Lanes::Ints;
  using PackedExtent = Window::PackedExtent;
  const char* const text = runs.text().data();
  const int32_t* const ids = runs.ids();
  int32_t* const extents = runs.extents();
  int32_t* const behinds = symbols.scratch_a.data();
  int32_t* const ends = symbols.scratch_b.data();
  int32_t* const trims = symbols.scratch_c.data();
  Store<Lanes>(Ints{}, extents + count);
  for (int32_t i = 0; i < count; i += Lanes::kCount) {
    const Ints live = LaneNumbers<Lanes>() < count - i;
    const Ints begins = Load<Lanes>(extents + i) & PackedExtent::kBeginMask;
    const Ints some_ids = Load<Lanes>(ids + i);
    Store<Lanes>(begins > 3 ? begins - 3 : 0, behinds + i);
    Store<Lanes>(Load<Lanes>(extents + i + 1) & PackedExtent::kBeginMask,
                 ends + i);
    Store<Lanes>(some_ids * 4 & live & (some_ids > 0), trims + i);
  }
  for (int32_t i = 0; i < count; i += Lanes::kCount) {
    const Ints firsts = Load<Lanes>(extents + i);
    // Load the piece's first byte into the top byte of the lane, with the three
    // bytes before it below.
    const auto behind =
        typename Lanes::Unsigned(Lanes::Gather(text, behinds + i))
        << typename Lanes::Unsigned(8 * (Load<Lanes>(behinds + i) + 3 -
                                         (firsts & PackedExtent::kBeginMask)));
    const Ints ahead = Lanes::Gather(text, ends + i);
    Ints is_before = ~Ints{};
    Ints is_after = ~Ints{};
    Ints widened = firsts | Load<Lanes>(ends + i) << PackedExtent::kEndShift;
#pragma GCC unroll 3
    for (int step = 0; step < 3; ++step) {
      is_before &= Ints((behind >> (24 - 8 * step) & 0xC0) == 0x80);
      is_after &= (ahead >> 8 * step & 0xC0) == 0x80;
      widened += is_before + (is_after & 1 << PackedExtent::kEndShift);
    }
    Store<Lanes>(widened + Lanes::Gather(tables.trims.data(), trims + i),
                 extents + i);
  }
}

}  // namespace bertprep::passes

#endif  // BERTPREP_CC_CORE_BPE_BYTE_SYMBOLS_H_
