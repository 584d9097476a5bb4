#include "cc/ops/runtime/context.h"

#include <locale>
#include <sstream>

#include "cc/core/base/limits.h"

namespace bertprep::ops {

std::string ToString(const Shape& shape) {
  std::string dims;
  for (const int64_t dim : shape) {
    dims.append(dims.empty() ? "" : ", ").append(std::to_string(dim));
  }
  return '[' + dims + ']';
}

Shape Tensor::shape() const {
  const int rank = TF_NumDims(tensor_.get());
  Shape dims(rank);
  for (int i = 0; i < rank; ++i) dims[i] = TF_Dim(tensor_.get(), i);
  return dims;
}

std::string_view Tensor::String() const { return View(Scalar<TF_TString>()); }

std::vector<std::string_view> Tensor::Strings() const {
  const std::span<const TF_TString> texts = Flat<const TF_TString>();
  std::vector<std::string_view> views;
  views.reserve(texts.size());
  for (const TF_TString& text : texts) views.push_back(View(text));
  return views;
}

void Tensor::CheckRank(int rank) const {
  if (TF_NumDims(tensor_.get()) != rank) {
    Refuse(name_, " has shape ", ToString(shape()), "; it must be a ",
           rank == 0 ? "scalar." : "vector.");
  }
}

bool Attrs::Bool(const char* name) const {
  unsigned char value = 0;
  TF_OpKernelConstruction_GetAttrBool(construction_, name, &value,
                                      status_.get());
  status_.Check();
  return value != 0;
}

int64_t Attrs::Int(const char* name) const {
  int64_t value = 0;
  TF_OpKernelConstruction_GetAttrInt64(construction_, name, &value,
                                       status_.get());
  status_.Check();
  return value;
}

std::vector<int64_t> Attrs::Ints(const char* name) const {
  int32_t count = 0;
  int32_t total_size = 0;
  TF_OpKernelConstruction_GetAttrSize(construction_, name, &count, &total_size,
                                      status_.get());
  status_.Check();
  std::vector<int64_t> values(count);
  TF_OpKernelConstruction_GetAttrInt64List(construction_, name, values.data(),
                                           count, status_.get());
  status_.Check();
  return values;
}

std::string Attrs::String(const char* name) const {
  int32_t list_size = 0;
  int32_t size = 0;
  TF_OpKernelConstruction_GetAttrSize(construction_, name, &list_size, &size,
                                      status_.get());
  status_.Check();
  std::string value(size, '\0');
  TF_OpKernelConstruction_GetAttrString(construction_, name, value.data(),
                                        value.size(), status_.get());
  status_.Check();
  return value;
}

double Attrs::Decimal(const char* name) const {
  return ParseDecimal(name, String(name));
}

std::vector<double> Attrs::Decimals(const char* name) const {
  std::vector<double> values;
  std::istringstream words(String(name));
  for (std::string word; words >> word;) {
    values.push_back(ParseDecimal(name, word));
  }
  return values;
}

double ParseDecimal(std::string_view name, std::string_view text) {
  // Not std::from_chars, which Apple's library lacks for doubles.
  std::istringstream stream{std::string(text)};
  stream.imbue(std::locale::classic());
  double value = 0;
  if (!(stream >> std::noskipws >> value) || !stream.eof()) {
    Refuse(name, "=", Quoted(text), " is not a decimal number.");
  }
  return value;
}

Tensor Context::Input(int index, std::string_view name) const {
  TF_Tensor* input = nullptr;
  TF_GetInput(context_, index, &input, status_.get());
  Tensor tensor(input, name);
  status_.Check();
  return tensor;
}

template <typename T>
void Context::AdoptAsOutput(int index, Buffer<T> values) const {
  const auto size = static_cast<int64_t>(CheckedOutputSize(values.size(), 1));
  auto* const owned = new Buffer<T>(std::move(values));
  const auto release = [](void*, size_t, void* owner) {
    delete static_cast<Buffer<T>*>(owner);
  };
  const std::unique_ptr<TF_Tensor, decltype(&TF_DeleteTensor)> tensor(
      TF_NewTensor(sizeof(T) == 4 ? TF_INT32 : TF_INT64, &size, 1,
                   owned->span().data(), owned->span().size_bytes(), release,
                   owned),
      TF_DeleteTensor);
  TF_SetOutput(context_, index, tensor.get(), status_.get());
  status_.Check();
}

template void Context::AdoptAsOutput(int, Buffer<int32_t>) const;
template void Context::AdoptAsOutput(int, Buffer<int64_t>) const;

Tensor Context::Allocate(int index, TF_DataType type, size_t value_bytes,
                         const Shape& shape) const {
  size_t size = 1;
  for (const int64_t dim : shape) size = CheckedOutputSize(size, dim);
  Tensor tensor(TF_AllocateOutput(context_, index, type, shape.data(),
                                  static_cast<int>(shape.size()),
                                  size * value_bytes, status_.get()),
                "an output");
  status_.Check();
  return tensor;
}

}  // namespace bertprep::ops
