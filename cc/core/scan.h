#ifndef BERTPREP_CC_CORE_SCAN_H_
#define BERTPREP_CC_CORE_SCAN_H_

// The only vector code: sorting a block of bytes into classes. Each back end
// is one function in its own file.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace bertprep {

inline constexpr size_t kBlockSize = 64;

// Bit i describes byte i. A byte in no class is a control or is not ASCII.
struct BlockClasses {
  uint64_t letters;    // A-Z, a-z and 0-9.
  uint64_t printable;  // Those and punctuation.
  uint64_t spaces;     // Space, tab, LF and CR.

  bool operator==(const BlockClasses&) const = default;
};

// Classifies the kBlockSize bytes at `block`, and copies them to `folded`, with
// A-Z made small if `lower_case`.
using ScanFunction = BlockClasses(const char* block, bool lower_case,
                                  char* folded);

ScanFunction ScanPortable;
ScanFunction ScanAvx2;  // x86-64 only.
ScanFunction ScanNeon;  // AArch64 only.

struct Backend {
  std::string_view name;
  ScanFunction* scan;
};

// The back ends that this processor runs, fastest first.
std::span<const Backend> AvailableBackends();

// The fastest, or the one that TF_BERTPREP_BACKEND names at first use.
const Backend& ActiveBackend();

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_SCAN_H_
