#ifndef BERTPREP_CC_PYTHON_OUTPUTS_H_
#define BERTPREP_CC_PYTHON_OUTPUTS_H_

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "cc/core/base/buffer.h"
#include "cc/core/base/limits.h"
#include "cc/core/rows/row_builder.h"
#include "cc/core/rows/row_masker.h"
#include "cc/python/array_recycler.h"

namespace bertprep::python {

template <typename T>
using Array = pybind11::array_t<T, pybind11::array::c_style>;

template <typename T>
std::span<const T> View(const Array<T>& array) {
  return {array.data(), static_cast<size_t>(array.size())};
}

// Makes named arrays with the GIL held, to be filled without it.
class Outputs {
 public:
  // Matrices come from the `recycler`, if there is one.
  explicit Outputs(ArrayRecycler* recycler = nullptr) : recycler_(recycler) {}

  template <typename T>
  std::span<T> Vector(const char* name, size_t size) {
    return Add(name,
               pybind11::array_t<T>(static_cast<pybind11::ssize_t>(size)));
  }

  template <typename T>
  ModelInputs<T> Inputs(size_t rows, int64_t length) {
    return {Matrix<T>("ids", rows, length), Matrix<T>("mask", rows, length),
            Matrix<T>("segment_ids", rows, length)};
  }

  template <typename T>
  Predictions<T> Predicted(size_t rows, int64_t length,
                           const MaskOptions& options) {
    return {Matrix<T>("positions", rows, options.max_predictions),
            Matrix<T>("labels", rows, options.LabelWidth(length)),
            Matrix<float>("weights", rows, options.max_predictions)};
  }

  // Hands the values over to NumPy without a copy.
  template <typename T>
  void Adopt(const char* name, Buffer<T> buffer) {
    auto* const owned = new Buffer<T>(std::move(buffer));
    const pybind11::capsule owner(
        owned, [](void* state) { delete static_cast<Buffer<T>*>(state); });
    Add(name, pybind11::array_t<T>(owned->size(), owned->span().data(), owner));
  }

  const pybind11::dict& arrays() const { return arrays_; }

  template <typename T>
  std::span<T> Matrix(const char* name, size_t rows, size_t width) {
    CheckedOutputSize(rows, width);
    if (recycler_ != nullptr)
      return Add(name, recycler_->Matrix<T>(rows, width));
    return Add(name, pybind11::array_t<T>({rows, width}));
  }

 private:
  template <typename T>
  std::span<T> Add(const char* name, pybind11::array_t<T> array) {
    arrays_[name] = array;
    return {array.mutable_data(), static_cast<size_t>(array.size())};
  }

  ArrayRecycler* recycler_;
  pybind11::dict arrays_;
};

}  // namespace bertprep::python

#endif  // BERTPREP_CC_PYTHON_OUTPUTS_H_
