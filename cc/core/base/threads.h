#ifndef BERTPREP_CC_CORE_BASE_THREADS_H_
#define BERTPREP_CC_CORE_BASE_THREADS_H_

#include <cstddef>
#include <functional>

namespace bertprep {

// Items [begin, end) of a batch.
struct Part {
  size_t index;
  size_t begin;
  size_t end;
};

// A batch of `count` items, in parts for `threads` threads. One thread has one
// part. More have many each, so that they finish together.
class Division {
 public:
  Division(size_t count, size_t threads, size_t max_parts_a_thread = 32);

  size_t size() const { return size_; }

  // Calls `body` on every part, from this thread and from helpers that the
  // process keeps. If any call throws, this throws what the lowest part did.
  void Run(const std::function<void(Part)>& body) const;

 private:
  size_t count_;
  size_t threads_;
  size_t size_ = 1;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_BASE_THREADS_H_
