#ifndef BERTPREP_CC_PYTHON_ARRAY_RECYCLER_H_
#define BERTPREP_CC_PYTHON_ARRAY_RECYCLER_H_

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <utility>

#include "cc/core/base/buffer.h"

namespace bertprep::python {

// Gives the memory of arrays that Python has dropped to new arrays of the same
// size. malloc would return large ones to the system with the GIL held, and
// then every page would fault again. Only for use with the GIL held.
class ArrayRecycler : public std::enable_shared_from_this<ArrayRecycler> {
 public:
  // The values are not initialized. The array may outlive the recycler.
  template <typename T>
  pybind11::array_t<T> Matrix(size_t rows, size_t width) {
    const size_t size = rows * width * sizeof(T) + kAlignment;
    auto loan = std::make_unique<Loan>(Loan{Take(size), weak_from_this()});
    std::byte* const memory = loan->memory.span().data();
    auto* const values = reinterpret_cast<T*>(
        memory + -reinterpret_cast<uintptr_t>(memory) % kAlignment);
    const pybind11::capsule owner(loan.release(), TakeBack);
    return pybind11::array_t<T>({rows, width}, values, owner);
  }

 private:
  // TensorFlow copies an array unless it has this alignment.
  static constexpr size_t kAlignment = 64;
  static constexpr size_t kMaxIdleBytes = size_t{1} << 28;

  struct Loan {
    Buffer<std::byte> memory;
    std::weak_ptr<ArrayRecycler> lender;
  };

  Buffer<std::byte> Take(size_t size) {
    if (auto idle = idle_.extract(size)) {
      idle_bytes_ -= size;
      return std::move(idle.mapped());
    }
    Buffer<std::byte> memory;
    memory.Room(size);
    memory.Commit(size);
    return memory;
  }

  static void TakeBack(void* pointer) {
    const std::unique_ptr<Loan> loan(static_cast<Loan*>(pointer));
    const size_t size = loan->memory.size();
    const std::shared_ptr<ArrayRecycler> self = loan->lender.lock();
    if (self && self->idle_bytes_ + size <= kMaxIdleBytes) {
      self->idle_.emplace(size, std::move(loan->memory));
      self->idle_bytes_ += size;
    }
  }

  // The buffers that are free for reuse, keyed by their size in bytes.
  std::multimap<size_t, Buffer<std::byte>> idle_;
  size_t idle_bytes_ = 0;
};

}  // namespace bertprep::python

#endif  // BERTPREP_CC_PYTHON_ARRAY_RECYCLER_H_
