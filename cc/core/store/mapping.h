#ifndef BERTPREP_CC_CORE_STORE_MAPPING_H_
#define BERTPREP_CC_CORE_STORE_MAPPING_H_

// A memory-mapped file that may be truncated without killing the process.
//
// Reading a mapped page past the end of a file that was cut short raises
// SIGBUS. A handler answers that by turning the whole mapping into zeros, so
// whoever has read from a mapping must ask `IsLost` before using the result.
// Any other SIGBUS goes to the handler that was there before.

#include <cstddef>
#include <string_view>

namespace bertprep {

class Mapping {
 public:
  // Takes ownership of the memory that `mmap` returned.
  Mapping(void* start, size_t size);
  ~Mapping();
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;

  std::string_view bytes() const;
  bool IsLost() const;

  // Installs the SIGBUS handler. PyTorch's workers and Python's faulthandler
  // replace it, so this is called before each group of a store is read.
  static void Guard();

  struct Record;

 private:
  Record* record_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_STORE_MAPPING_H_
