#ifndef BERTPREP_CC_CORE_BASE_PAGES_H_
#define BERTPREP_CC_CORE_BASE_PAGES_H_

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>

namespace bertprep {

// Pre-faults the pages of a large array that is about to be filled: one system
// call is faster than a page fault for each. Does nothing for a small array, or
// where the system has no MADV_POPULATE_WRITE.
inline void MapPages([[maybe_unused]] void* data,
                     [[maybe_unused]] size_t bytes) {
#ifdef MADV_POPULATE_WRITE
  constexpr size_t kLeastBytes = size_t{1} << 20;
  constexpr size_t kLargestPage = size_t{1} << 16;
  if (bytes < kLeastBytes) return;
  const size_t skipped = -reinterpret_cast<uintptr_t>(data) % kLargestPage;
  madvise(static_cast<char*>(data) + skipped,
          (bytes - skipped) / kLargestPage * kLargestPage, MADV_POPULATE_WRITE);
#endif
}

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_BASE_PAGES_H_
