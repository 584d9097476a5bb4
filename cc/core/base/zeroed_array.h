#ifndef BERTPREP_CC_CORE_BASE_ZEROED_ARRAY_H_
#define BERTPREP_CC_CORE_BASE_ZEROED_ARRAY_H_

#include <cstddef>
#include <memory>
#include <type_traits>

namespace bertprep {

// Zero-filled memory from mmap, whose pages cost nothing until they are
// touched. A large mapping asks for huge pages, because lookup tables are read
// at random and would miss the TLB.
class ZeroedPages {
 public:
  ZeroedPages() = default;
  explicit ZeroedPages(size_t bytes);

  void* data() const { return data_; }

 private:
  struct Unmap {
    size_t bytes;
    void operator()(void* mapping) const;
  };

  std::unique_ptr<void, Unmap> mapping_;
  void* data_ = nullptr;
};

// A fixed-size array that starts as zeros and uses memory only where touched.
template <typename T>
  requires std::is_trivially_copyable_v<T>
class ZeroedArray {
 public:
  ZeroedArray() = default;
  explicit ZeroedArray(size_t size) : pages_(size * sizeof(T)), size_(size) {}

  size_t size() const { return size_; }
  T* data() { return static_cast<T*>(pages_.data()); }
  const T* data() const { return static_cast<const T*>(pages_.data()); }
  T& operator[](size_t i) { return data()[i]; }
  const T& operator[](size_t i) const { return data()[i]; }

 private:
  ZeroedPages pages_;
  size_t size_ = 0;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_BASE_ZEROED_ARRAY_H_
