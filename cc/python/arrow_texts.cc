#include "cc/python/arrow_texts.h"

#include <utility>

#include "cc/core/base/error.h"

namespace bertprep::python {

// Arrow's C data interface fixes the layouts of the four structs in this file.
struct ArrowArray {
  int64_t length;
  int64_t null_count;
  int64_t offset;
  int64_t buffer_count;
  int64_t child_count;
  const void** buffers;
  ArrowArray** children;
  ArrowArray* dictionary;
  void (*release)(ArrowArray*);
  void* state;
};

namespace {

namespace py = pybind11;

struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  int64_t flags;
  int64_t child_count;
  ArrowSchema** children;
  ArrowSchema* dictionary;
  void (*release)(ArrowSchema*);
  void* state;
};

struct ArrowStream {
  int (*get_schema)(ArrowStream*, ArrowSchema*);
  int (*get_next)(ArrowStream*, ArrowArray*);
  const char* (*get_last_error)(ArrowStream*);
  void (*release)(ArrowStream*);
  void* state;
};

// An item of type `string_view`. A text of up to twelve bytes is stored inline,
// in place of the last three fields.
struct TextView {
  uint32_t size;
  uint32_t prefix;
  uint32_t buffer;
  uint32_t offset;
};

template <typename T>
T& Inside(const py::handle& capsule, const char* name) {
  void* const pointer = PyCapsule_GetPointer(capsule.ptr(), name);
  if (pointer == nullptr) throw py::error_already_set();
  return *static_cast<T*>(pointer);
}

template <typename T>
std::shared_ptr<T> Owned(T value = {}) {
  return {new T(value), [](T* owned) {
            if (owned->release != nullptr) owned->release(owned);
            delete owned;
          }};
}

template <typename T>
const T* BufferOf(const ArrowArray& chunk, size_t number) {
  return static_cast<const T*>(chunk.buffers[number]);
}

template <typename Offset>
std::string_view BetweenOffsets(const ArrowArray& chunk, int64_t index) {
  const Offset* const offsets = BufferOf<Offset>(chunk, 1) + index;
  return {BufferOf<char>(chunk, 2) + offsets[0],
          static_cast<size_t>(offsets[1] - offsets[0])};
}

}  // namespace

ArrowTexts::ArrowTexts(const py::handle& source) {
  if (py::hasattr(source, "__arrow_c_array__")) {
    const py::tuple capsules = source.attr("__arrow_c_array__")();
    SetFormat(Inside<ArrowSchema>(capsules[0], "arrow_schema").format);
    chunks_.push_back(Owned(
        std::exchange(Inside<ArrowArray>(capsules[1], "arrow_array"), {})));
  } else {
    const py::object capsule = source.attr("__arrow_c_stream__")();
    auto& stream = Inside<ArrowStream>(capsule, "arrow_array_stream");
    const auto check = [&](int code) {
      if (code == 0) return;
      const char* const cause = stream.get_last_error(&stream);
      Refuse("the Arrow stream failed with code ", code, ". ",
             cause != nullptr ? cause : "");
    };
    const auto schema = Owned<ArrowSchema>();
    check(stream.get_schema(&stream, schema.get()));
    SetFormat(schema->format);
    while (are_texts()) {
      const auto chunk = Owned<ArrowArray>();
      check(stream.get_next(&stream, chunk.get()));
      if (chunk->release == nullptr) break;
      chunks_.push_back(chunk);
    }
  }
  for (const auto& chunk : chunks_) size_ += chunk->length;
}

void ArrowTexts::SetFormat(std::string_view format) {
  if (format == "u" || format == "z") offset_bytes_ = 4;
  if (format == "U" || format == "Z") offset_bytes_ = 8;
  are_views_ = format == "vu" || format == "vz";
  are_binary_ = format.ends_with('z') || format == "Z";
}

std::string_view ArrowTexts::At(const ArrowArray& chunk, int64_t index) const {
  if (offset_bytes_ == 4) return BetweenOffsets<int32_t>(chunk, index);
  if (offset_bytes_ == 8) return BetweenOffsets<int64_t>(chunk, index);
  const TextView& view = BufferOf<TextView>(chunk, 1)[index];
  return {view.size <= sizeof view - sizeof view.size
              ? reinterpret_cast<const char*>(&view) + sizeof view.size
              : BufferOf<char>(chunk, 2 + view.buffer) + view.offset,
          view.size};
}

std::vector<std::string_view> ArrowTexts::Views(std::string_view name) const {
  std::vector<std::string_view> views;
  views.reserve(size_);
  for (const auto& chunk : chunks_) {
    const uint8_t* const valid =
        chunk->null_count == 0 ? nullptr : BufferOf<uint8_t>(*chunk, 0);
    for (int64_t i = chunk->offset; i < chunk->offset + chunk->length; ++i) {
      if (valid != nullptr && (valid[i / 8] >> i % 8 & 1) == 0) {
        throw py::type_error(std::string(name) + "[" +
                             std::to_string(views.size()) +
                             "] is null. Drop missing values, or replace them "
                             "with ''.");
      }
      views.push_back(At(*chunk, i));
    }
  }
  return views;
}

}  // namespace bertprep::python
