#ifndef BERTPREP_CC_CORE_BASE_THREADS_H_
#define BERTPREP_CC_CORE_BASE_THREADS_H_

#include <cstddef>
#include <functional>

namespace bertprep {

// The items [begin, end) of a batch that one thread processes at a time.
// `index` numbers the portions of the batch from 0.
struct Portion {
  size_t index;
  size_t begin;
  size_t end;
};

// A parallel for-loop over a batch of `count` items. A single thread gets the
// batch as one Portion. Several threads get many small portions, to balance
// the load.
class Division {
 public:
  Division(size_t count, size_t threads, size_t max_portions_a_thread = 32);

  // Returns how many portions the batch is divided into.
  size_t size() const { return size_; }

  // Calls `body` on every portion, using the calling thread and the process's
  // thread pool. If any calls throw, rethrows the exception of the portion with
  // the lowest index.
  void Run(const std::function<void(Portion)>& body) const;

 private:
  size_t count_;
  size_t threads_;
  size_t size_ = 1;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_BASE_THREADS_H_
