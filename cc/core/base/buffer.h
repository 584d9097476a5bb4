#ifndef BERTPREP_CC_CORE_BASE_BUFFER_H_
#define BERTPREP_CC_CORE_BASE_BUFFER_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <span>
#include <type_traits>

namespace bertprep {

// A growable array that, unlike std::vector, exposes uninitialized capacity, so
// that a hot loop checks the capacity once and then writes through a pointer.
template <typename T>
  requires std::is_trivially_copyable_v<T>
class Buffer {
 public:
  // TensorFlow requires this alignment of a tensor's data.
  static constexpr size_t kAlignment = 64;

  size_t size() const { return size_; }
  std::span<T> span() { return {data(), size_}; }
  std::span<const T> span() const { return {data(), size_}; }

  // Returns uninitialized space for `count` more items. Write them, and then
  // call `Commit` with the number written.
  T* Room(size_t count) {
    if (capacity_ - size_ < count) [[unlikely]] {
      Reallocate(std::max(size_ + count, capacity_ * 2));
    }
    return data() + size_;
  }
  void Commit(size_t count) { size_ += count; }

  void Append(T item) {
    *Room(1) = item;
    Commit(1);
  }
  void Extend(std::span<const T> items) {
    std::copy_n(items.data(), items.size(), Room(items.size()));
    Commit(items.size());
  }
  // Copies the items to the start of `out`. Uses pointers, because GCC 12
  // copies a range item by item instead of calling memmove.
  void CopyTo(std::span<T> out) const {
    std::copy_n(data(), size_, out.first(size_).data());
  }
  void Truncate(size_t size) { size_ = std::min(size_, size); }

 private:
  struct Free {
    void operator()(char* memory) const { std::free(memory); }
  };

  T* data() const { return reinterpret_cast<T*>(memory_.get() + padding_); }

  // Uses realloc, which moves a large array by remapping its pages instead of
  // holding two copies in memory.
  [[gnu::noinline]] void Reallocate(size_t capacity) {
    char* const old = memory_.release();
    auto* const grown = static_cast<char*>(
        std::realloc(old, capacity * sizeof(T) + kAlignment));
    memory_.reset(grown != nullptr ? grown : old);
    if (grown == nullptr) throw std::bad_alloc();
    const size_t padding = -reinterpret_cast<uintptr_t>(grown) % kAlignment;
    if (padding != padding_)
      std::memmove(grown + padding, grown + padding_, size_ * sizeof(T));
    padding_ = padding;
    capacity_ = capacity;
  }

  std::unique_ptr<char, Free> memory_;
  // Bytes skipped at the start of `memory_` to align the first item.
  size_t padding_ = 0;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_BASE_BUFFER_H_
