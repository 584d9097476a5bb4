#ifndef BERTPREP_CC_CORE_BASE_PAGES_H_
#define BERTPREP_CC_CORE_BASE_PAGES_H_

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>

namespace bertprep {

// Asks for huge pages for a large array, as NumPy does: faulting in small pages
// can take as long as tokenizing. Does nothing where the system has none.
inline void PreferHugePages([[maybe_unused]] void* data,
                            [[maybe_unused]] size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr size_t kLeastBytes = size_t{4} << 20;
  if (bytes < kLeastBytes) return;
  // Rounded outwards, since realloc cannot remap a partly advised mapping.
  const size_t before = reinterpret_cast<uintptr_t>(data) % getpagesize();
  madvise(static_cast<char*>(data) - before, before + bytes, MADV_HUGEPAGE);
#endif
}

// Pre-faults the pages of a large array that is about to be filled: one system
// call is faster than a page fault for each. Does nothing for a small array, or
// where the system has no MADV_POPULATE_WRITE.
inline void MapPages([[maybe_unused]] void* data,
                     [[maybe_unused]] size_t bytes) {
#ifdef MADV_POPULATE_WRITE
  constexpr size_t kLeastBytes = size_t{1} << 19;
  constexpr size_t kLargestPage = size_t{1} << 16;
  if (bytes < kLeastBytes) return;
  PreferHugePages(data, bytes);
  const size_t skipped = -reinterpret_cast<uintptr_t>(data) % kLargestPage;
  madvise(static_cast<char*>(data) + skipped,
          (bytes - skipped) / kLargestPage * kLargestPage, MADV_POPULATE_WRITE);
#endif
}

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_BASE_PAGES_H_
