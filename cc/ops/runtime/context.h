#ifndef BERTPREP_CC_OPS_RUNTIME_CONTEXT_H_
#define BERTPREP_CC_OPS_RUNTIME_CONTEXT_H_

// A kernel's view of TensorFlow: attributes, and tensors as spans. Every
// failure throws an exception.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "cc/core/base/buffer.h"
#include "cc/core/base/error.h"
#include "cc/ops/runtime/status.h"
#include "cc/ops/runtime/tf_c_api.h"

namespace bertprep::ops {

using Shape = std::vector<int64_t>;

// Formats a shape as Python prints a list.
std::string ToString(const Shape& shape);

template <typename T>
constexpr TF_DataType DataTypeOf() {
  if constexpr (std::is_same_v<T, int32_t>) return TF_INT32;
  if constexpr (std::is_same_v<T, int64_t>) return TF_INT64;
  if constexpr (std::is_same_v<T, float>) return TF_FLOAT;
  if constexpr (std::is_same_v<T, double>) return TF_DOUBLE;
  if constexpr (std::is_same_v<T, bool>) return TF_BOOL;
  if constexpr (std::is_same_v<T, TF_TString>) return TF_STRING;
}

// A handle on a tensor. Its values belong to the kernel's context, and so
// outlive the handle.
class Tensor {
 public:
  Tensor(TF_Tensor* tensor, std::string_view name)
      : tensor_(tensor, TF_DeleteTensor), name_(name) {}

  Shape shape() const;

  std::string_view name() const { return name_; }

  template <typename T>
  bool Holds() const {
    return TF_TensorType(tensor_.get()) == DataTypeOf<std::remove_const_t<T>>();
  }

  template <typename T>
  std::span<T> Flat() const {
    if (!Holds<T>()) Refuse(name_, " has the wrong dtype.");
    return {static_cast<T*>(TF_TensorData(tensor_.get())),
            static_cast<size_t>(TF_TensorElementCount(tensor_.get()))};
  }

  template <typename T>
  const T& Scalar() const {
    CheckRank(0);
    return Flat<const T>().front();
  }

  template <typename T>
  std::span<const T> Vector() const {
    CheckRank(1);
    return Flat<const T>();
  }

  template <typename T>
  std::span<const T> Vector(size_t size) const {
    const std::span<const T> values = Vector<T>();
    if (values.size() != size) {
      Refuse(name_, " has ", values.size(), " values; it needs ", size, ".");
    }
    return values;
  }

  // Calls `body` with the values of a vector of int32 or of int64.
  template <typename Body>
  void WithIntegers(Body body) const {
    if (Holds<int32_t>()) {
      body(Vector<int32_t>());
    } else {
      body(Vector<int64_t>());
    }
  }

  std::string_view String() const;
  std::vector<std::string_view> Strings() const;

 private:
  void CheckRank(int rank) const;

  std::unique_ptr<TF_Tensor, decltype(&TF_DeleteTensor)> tensor_;
  std::string_view name_;
};

inline std::string_view View(const TF_TString& text) {
  return {TF_StringGetDataPointer(&text), TF_StringGetSize(&text)};
}

// Sets an element of a string output.
inline void Assign(std::string_view bytes, TF_TString& element) {
  TF_StringCopy(&element, bytes.data(), bytes.size());
}

// Parses `text` as a decimal number, or refuses it. `name` is the value's name
// in the error message.
double ParseDecimal(std::string_view name, std::string_view text);

class Attrs {
 public:
  Attrs(TF_OpKernelConstruction* construction, const Status& status)
      : construction_(construction), status_(status) {}

  bool Bool(const char* name) const;
  int64_t Int(const char* name) const;
  std::vector<int64_t> Ints(const char* name) const;
  std::string String(const char* name) const;
  // Reads a string attribute that holds a decimal number. Rates are passed so
  // because a float attribute has 32 bits, too few to round as Python does.
  double Decimal(const char* name) const;
  // Reads a string attribute that holds decimal numbers separated by spaces.
  std::vector<double> Decimals(const char* name) const;

 private:
  TF_OpKernelConstruction* construction_;
  const Status& status_;
};

class Context {
 public:
  Context(TF_OpKernelContext* context, const Status& status)
      : context_(context), status_(status) {}

  int input_count() const { return TF_NumInputs(context_); }

  // Returns an input. `name` is its name in error messages, and must outlive
  // the result.
  Tensor Input(int index, std::string_view name) const;

  // Allocates an output and returns its values, uninitialized.
  template <typename T>
  std::span<T> Output(int index, const Shape& shape) const {
    return Allocate(index, DataTypeOf<T>(), sizeof(T), shape)
        .template Flat<T>();
  }

  template <typename T>
  std::span<T> VectorOutput(int index, size_t size) const {
    return Output<T>(index, {static_cast<int64_t>(size)});
  }

  template <typename T, std::ranges::sized_range Values>
  void CopyToOutput(int index, const Values& values) const {
    std::ranges::copy(values, VectorOutput<T>(index, values.size()).begin());
  }

  // Makes `values` the vector output `index`, without a copy and without
  // touching new pages. T is int32_t or int64_t.
  template <typename T>
  void AdoptAsOutput(int index, Buffer<T> values) const;

  // Calls `body<int32_t>()` or `body<int64_t>()`, according to the dtype of
  // output number `output`.
  template <typename Body>
  void WithIntegerTypeOf(int output, Body body) const {
    if (TF_ExpectedOutputDataType(context_, output) == TF_INT32) {
      body.template operator()<int32_t>();
    } else {
      body.template operator()<int64_t>();
    }
  }

 private:
  Tensor Allocate(int index, TF_DataType type, size_t value_bytes,
                  const Shape& shape) const;

  TF_OpKernelContext* context_;
  const Status& status_;
};

}  // namespace bertprep::ops

#endif  // BERTPREP_CC_OPS_RUNTIME_CONTEXT_H_
