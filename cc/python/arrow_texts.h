#ifndef BERTPREP_CC_PYTHON_ARROW_TEXTS_H_
#define BERTPREP_CC_PYTHON_ARROW_TEXTS_H_

#include <pybind11/pybind11.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace bertprep::python {

struct ArrowArray;

// A zero-copy view of the strings in a Python object that has
// `__arrow_c_array__` or `__arrow_c_stream__`. It keeps their memory alive.
class ArrowTexts {
 public:
  explicit ArrowTexts(const pybind11::handle& source);

  // Whether the column holds either strings or bytes. If it holds another type,
  // its chunks are not read.
  bool are_texts() const { return offset_bytes_ != 0 || are_views_; }
  bool are_binary() const { return are_binary_; }
  size_t size() const { return size_; }

  // Returns a view of each text, and refuses a null. `name` is the argument's
  // name for the error message.
  std::vector<std::string_view> Views(std::string_view name) const;

 private:
  void SetFormat(std::string_view format);
  std::string_view At(const ArrowArray& chunk, int64_t index) const;

  std::vector<std::shared_ptr<ArrowArray>> chunks_;
  size_t size_ = 0;
  int offset_bytes_ = 0;
  bool are_views_ = false;
  bool are_binary_ = false;
};

}  // namespace bertprep::python

#endif  // BERTPREP_CC_PYTHON_ARROW_TEXTS_H_
