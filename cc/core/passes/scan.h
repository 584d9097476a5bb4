#ifndef BERTPREP_CC_CORE_PASSES_SCAN_H_
#define BERTPREP_CC_CORE_PASSES_SCAN_H_

#include "cc/core/passes/vectors.h"

namespace bertprep::passes {

// Returns all ones in each byte whose value is from kFirst to kLast, and zero
// in the others. It shifts that range to the lowest signed values, where one
// comparison finds it.
template <typename Lanes, char kFirst, char kLast>
Lanes::Bytes InRange(typename Lanes::Bytes bytes) {
  using Octets = Lanes::Octets;
  const auto shifted = typename Lanes::Bytes(
      Octets(bytes) + static_cast<uint8_t>(0x80 - kFirst));
  return shifted < static_cast<int8_t>(kLast - kFirst - 0x7F);
}

// Where the runs (roughly words) lie in a 64-byte chunk of text. Bit i of each
// mask describes byte i.
template <typename Lanes>
struct ChunkRuns {
  uint64_t starts;
  // A bit for each separator byte, which belongs to no word.
  uint64_t gaps;
};

// Shifts the bit masks of successive chunks left by kDistance, carrying bits
// across chunks. Bit i of the result describes the byte kDistance before byte
// i.
template <typename Lanes, int kDistance = 1>
class CarryShift {
 public:
  uint64_t operator()(uint64_t bits) {
    return bits << kDistance | std::exchange(last_, bits) >> (64 - kDistance);
  }

 private:
  uint64_t last_ = 0;
};

// Cuts text into runs (roughly words) at ASCII white space, and with
// `kMarksStandAlone` around each ASCII punctuation mark too. It rewrites the
// text: each ASCII white space becomes a NUL, and each NUL 0xFF. Bytes that are
// not ASCII count as letters.
template <typename Lanes, bool kMarksStandAlone>
class SpaceDropper {
 public:
  static constexpr bool kKeepsNuls = false;

  ChunkRuns<Lanes> Cut(char* chunk, int8_t case_bit) {
    using Bytes = Lanes::Bytes;
    uint64_t marks = 0;
    uint64_t gaps = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < Window::kChunkSize; i += sizeof(Bytes)) {
      const auto bytes = Load<Lanes, Bytes>(chunk + i);
      const Bytes alphabetic = InRange<Lanes, 'a', 'z'>(bytes | 0x20);
      const Bytes spaces =
          (bytes == ' ') | (bytes == '\r') | InRange<Lanes, '\t', '\n'>(bytes);
      const Bytes folded = bytes | (alphabetic & case_bit) | (bytes == 0);
      Store<Lanes>(folded & ~spaces, chunk + i);
      gaps |= Lanes::Bits(spaces) << i;
      if constexpr (kMarksStandAlone) {
        marks |= Lanes::Bits(InRange<Lanes, '!', '~'>(bytes) &
                             ~(alphabetic | InRange<Lanes, '0', '9'>(bytes)))
                 << i;
      }
    }
    const uint64_t letters = ~(marks | gaps);
    return {marks | (letters & ~after_letter_(letters)), gaps};
  }

 private:
  CarryShift<Lanes> after_letter_;
};

// Cuts text into runs (roughly words) before spaces, and with `kByteLevel` at
// the other certain boundaries of GPT-2's regular expression too. White space
// stays in the run that it precedes, since how it is split depends on what
// follows.
template <typename Lanes, bool kByteLevel>
class SpaceKeeper {
 public:
  static constexpr bool kKeepsNuls = true;

  ChunkRuns<Lanes> Cut(char* chunk, int8_t case_bit) {
    if (case_bit != 0) Fold(chunk);
    const uint64_t gaps = Find<0, 0>(chunk);
    const uint64_t visible = Find<'!', '~'>(chunk);
    const uint64_t high = Find<'\x80', '\xFF'>(chunk);
    const uint64_t after_word =
        after_visible_(visible | high) & ~AfterWideSpace(chunk, high);
    uint64_t cuts = ~after_text_(~gaps) | (Find<' ', ' '>(chunk) & after_word);
    if constexpr (kByteLevel) {
      const uint64_t letters = Find<'a', 'z', 0x20>(chunk);
      const uint64_t digits = Find<'0', '9'>(chunk);
      // Never cut after an apostrophe, which may begin a contraction such as
      // 's.
      const uint64_t marks =
          visible & ~(letters | digits | Find<'\'', '\''>(chunk));
      const uint64_t breaks = Find<'\t', '\r'>(chunk) & after_word;
      cuts |= breaks | (after_break_(breaks) & visible) |
              (((after_letter_(letters) & ~letters) |
                (after_digit_(digits) & ~digits)) &
               ~high) |
              (after_mark_(marks) & (letters | digits));
    }
    return {cuts & ~gaps, gaps};
  }

 private:
  using Bytes = Lanes::Bytes;

  // Returns a bit for each byte of the chunk that lies from kFirst to kLast,
  // once kSetBits are set in it.
  template <char kFirst, char kLast = kFirst, int8_t kSetBits = 0>
  static uint64_t Find(const char* chunk) {
    uint64_t bits = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < Window::kChunkSize; i += sizeof(Bytes)) {
      const Bytes bytes = Load<Lanes, Bytes>(chunk + i) | kSetBits;
      bits |= Lanes::Bits(kFirst == kLast
                              ? Bytes(bytes == static_cast<int8_t>(kFirst))
                              : InRange<Lanes, kFirst, kLast>(bytes))
              << i;
    }
    return bits;
  }

  static void Fold(char* chunk) {
    for (size_t i = 0; i < Window::kChunkSize; i += sizeof(Bytes)) {
      const auto bytes = Load<Lanes, Bytes>(chunk + i);
      Store<Lanes>(bytes | (InRange<Lanes, 'A', 'Z'>(bytes) & 0x20), chunk + i);
    }
  }

  // Returns a bit for each byte that follows what may be a non-ASCII white
  // space. The UTF-8 of every such space begins with C2, E1 9A, E2 80, E2 81 or
  // E3 80.
  uint64_t AfterWideSpace(const char* chunk, uint64_t high) {
    if (high == 0)
      return after_last_but_one_(after_e1_(0) & after_e2_(0) & after_e3_(0));
    const uint64_t e1 = after_e1_(Find<'\xE1'>(chunk));
    const uint64_t e2 = after_e2_(Find<'\xE2'>(chunk));
    const uint64_t e3 = after_e3_(Find<'\xE3'>(chunk));
    return after_last_but_one_(
        Find<'\xC2'>(chunk) | (e1 & Find<'\x9A'>(chunk)) |
        (e2 & Find<'\x81'>(chunk)) | ((e2 | e3) & Find<'\x80'>(chunk)));
  }

  CarryShift<Lanes> after_text_;
  CarryShift<Lanes> after_visible_;
  CarryShift<Lanes> after_break_;
  CarryShift<Lanes> after_letter_;
  CarryShift<Lanes> after_digit_;
  CarryShift<Lanes> after_mark_;
  CarryShift<Lanes> after_e1_;
  CarryShift<Lanes> after_e2_;
  CarryShift<Lanes> after_e3_;
  CarryShift<Lanes, 2> after_last_but_one_;
};

// Replaces each NUL of the text with 0xFF, so that the only NULs left are the
// separators after the excerpts.
template <typename Lanes>
void HideNuls(Window& window) {
  std::replace(window.text.data(), &window.text[window.size], '\0', '\xFF');
  for (size_t i = 0; i < window.excerpt_count; ++i)
    window.text[window.excerpts[i].end_offset] = 0;
}

// Records where each of the window's runs (roughly words) starts, as `Cutter`
// finds them. Returns false if the text has NULs of its own that look like
// separators; call HideNuls and scan again.
template <typename Lanes, typename Cutter>
[[gnu::noinline]] bool ScanWith(const RunRules& rules, Window& window) {
  constexpr int32_t kChunkSize = Window::kChunkSize;
  const int8_t case_bit = rules.folds_case ? 0x20 : 0;
  const int32_t size = window.size;
  const bool with_ends = window.with_origins;
  std::memset(&window.text[size], rules.separator(), kChunkSize);

  std::array<uint64_t, Window::kCapacity / kChunkSize + 1> chunk_starts;
  std::array<int32_t, chunk_starts.size()> runs_before;
  int32_t count = 0;
  int32_t end_count = 0;
  size_t bytes_in_runs = 0;
  Cutter cutter;
  CarryShift<Lanes> after_run;
  for (int32_t at = 0, chunk = 0; at < size; at += kChunkSize, ++chunk) {
    const auto [starts, gaps] = cutter.Cut(&window.text[at], case_bit);
    chunk_starts[chunk] = starts;
    runs_before[chunk] = count;
    count += ListBits<Lanes>(starts, at, &window.starts[count]);
    if (with_ends) {
      end_count += ListBits<Lanes>((starts | gaps) & after_run(~gaps), at,
                                   &window.ends[end_count]);
    }
    bytes_in_runs += std::popcount(~gaps);
  }
  if (Cutter::kKeepsNuls && bytes_in_runs != size - window.excerpt_count)
    return false;
  window.run_count = count;
  std::fill_n(&window.starts[count], Lanes::kCount + 1, size);

  for (size_t i = 0; i < window.excerpt_count; ++i) {
    const uint32_t end = window.excerpts[i].end_offset;
    const uint64_t earlier = (uint64_t{1} << end % kChunkSize) - 1;
    window.excerpts[i].end_run =
        runs_before[end / kChunkSize] +
        std::popcount(chunk_starts[end / kChunkSize] & earlier);
  }
  return true;
}

// The first pass: cuts the window's text into runs (roughly words), and sets
// each excerpt's `end_run`, the index after its last run.
template <typename Lanes>
void Scan(const RunRules& rules, Window& window) {
  constexpr std::array kByCuts = {ScanWith<Lanes, SpaceDropper<Lanes, true>>,
                                  ScanWith<Lanes, SpaceDropper<Lanes, false>>,
                                  ScanWith<Lanes, SpaceKeeper<Lanes, false>>,
                                  ScanWith<Lanes, SpaceKeeper<Lanes, true>>};
  while (!kByCuts[static_cast<size_t>(rules.cuts)](rules, window))
    HideNuls<Lanes>(window);
}

}  // namespace bertprep::passes

#endif  // BERTPREP_CC_CORE_PASSES_SCAN_H_
