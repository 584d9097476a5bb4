#ifndef BERTPREP_CC_CORE_SCAN_SCAN_H_
#define BERTPREP_CC_CORE_SCAN_SCAN_H_

// The only vector code: sorting a chunk of bytes into classes. Each back end
// has its own file.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "cc/core/scan/text_job.h"

namespace bertprep {

inline constexpr size_t kChunkSize = 64;

// Bit i describes byte i. A byte in no class is a control or is not ASCII.
struct ChunkClasses {
  uint64_t letters;    // A-Z, a-z and 0-9.
  uint64_t printable;  // Those and punctuation.
  uint64_t spaces;     // Space, tab, LF and CR.

  bool operator==(const ChunkClasses&) const = default;
};

// Classifies the kChunkSize bytes at `chunk`, and copies them to `folded`, with
// A-Z made small if `lower_case`.
using ScanFunction = ChunkClasses(const char* chunk, bool lower_case,
                                  char* folded);

// Appends words from `pos` on, which lies between words, for as long as they
// are short and ASCII. Returns where it stopped.
using TakeFunction = size_t(const TextJob& job, size_t pos);

struct Backend {
  std::string_view name;
  ScanFunction* scan;
  TakeFunction* take_ascii_words;
};

extern const Backend kScalarBackend;
extern const Backend kAvx2Backend;  // x86-64 only.
extern const Backend kNeonBackend;  // AArch64 only.

// The back ends that this processor runs, fastest first.
std::span<const Backend> AvailableBackends();

// The fastest, or the one that TF_BERTPREP_BACKEND names at first use.
const Backend& ActiveBackend();

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_SCAN_SCAN_H_
