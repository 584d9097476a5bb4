#include "cc/core/base/zeroed_array.h"

#include <sys/mman.h>

#include <new>

namespace bertprep {

ZeroedPages::ZeroedPages(size_t bytes) {
  constexpr size_t kHugePage = size_t{2} << 20;
  const size_t alignment = bytes >= kHugePage ? kHugePage : 1;
  size_t room = bytes + alignment;
  data_ = mmap(nullptr, room, PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data_ == MAP_FAILED) throw std::bad_alloc();
  mapping_ = {data_, Unmap{room}};
  std::align(alignment, bytes, data_, room);
#ifdef MADV_HUGEPAGE
  // A failure is harmless: the mapping then keeps its small pages.
  if (bytes >= kHugePage) madvise(data_, bytes, MADV_HUGEPAGE);
#endif
}

void ZeroedPages::Unmap::operator()(void* mapping) const {
  munmap(mapping, bytes);
}

}  // namespace bertprep
