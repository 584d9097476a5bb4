// Eight bytes at a time in an ordinary register. A byte's top bit is its flag.

#include <cstring>

#include "cc/core/base/bytes.h"
#include "cc/core/scan/ascii_words.h"
#include "cc/core/scan/scan.h"

namespace bertprep {
namespace {

constexpr uint64_t kFlags = InEveryByte(0x80);

uint64_t InRange(uint64_t bytes, char first, char last) {
  const uint64_t low_bits = bytes & ~kFlags;  // So that no sum carries.
  const uint64_t from_first = low_bits + InEveryByte(0x80 - first);
  const uint64_t past_last = low_bits + InEveryByte(0x7F - last);
  return from_first & ~past_last & ~bytes & kFlags;
}

// The multiplication gathers the eight flags in the top byte.
uint64_t ToBits(uint64_t flags) { return flags * 0x0002040810204081 >> 56; }

ChunkClasses Scan(const char* chunk, bool lower_case, char* folded) {
  ChunkClasses classes = {};
  for (size_t i = 0; i < kChunkSize; i += 8) {
    const uint64_t bytes = Load64(chunk + i);
    const uint64_t small = bytes | InRange(bytes, 'A', 'Z') >> 2;
    std::memcpy(folded + i, lower_case ? &small : &bytes, 8);

    const uint64_t letters =
        InRange(small, 'a', 'z') | InRange(bytes, '0', '9');
    const uint64_t spaces = InRange(bytes, ' ', ' ') |
                            InRange(bytes, '\t', '\n') |
                            InRange(bytes, '\r', '\r');
    classes.letters |= ToBits(letters) << i;
    classes.printable |= ToBits(InRange(bytes, '!', '~')) << i;
    classes.spaces |= ToBits(spaces) << i;
  }
  return classes;
}

[[gnu::flatten]] size_t Take(const TextJob& job, size_t pos) {
  return TakeAsciiWords<Scan>(job, pos);
}

}  // namespace

// TF_BERTPREP_BACKEND knows it by this name.
const Backend kScalarBackend = {"portable", Scan, Take};

}  // namespace bertprep
