#include "cc/python/texts.h"

#include <string>

#include "cc/core/base/limits.h"
#include "cc/core/base/utf8.h"

namespace bertprep::python {
namespace {

namespace py = pybind11;

// UTF-8 cannot hold the lone surrogate that a `str` may. Google's tokenizer
// takes it for a letter that no token has.
char32_t Encodable(char32_t code) {
  return code >= 0xD800 && code <= 0xDFFF ? utf8::kNoCharacter : code;
}

// Turns byte offsets that seldom decrease into character offsets.
class CharacterCounter {
 public:
  explicit CharacterCounter(std::string_view utf8) : utf8_(utf8) {}

  int64_t Before(size_t byte) {
    for (; pos_ < byte; ++pos_) {
      count_ += utf8::IsContinuation(utf8_[pos_]) ? 0 : 1;
    }
    for (; pos_ > byte; --pos_) {
      count_ -= utf8::IsContinuation(utf8_[pos_ - 1]) ? 0 : 1;
    }
    return count_;
  }

 private:
  std::string_view utf8_;
  size_t pos_ = 0;
  int64_t count_ = 0;
};

}  // namespace

Texts::Texts(const py::handle& texts, std::string_view name)
    : owners_(py::reinterpret_borrow<py::object>(texts)) {
  items_.reserve(owners_.size());
  for (const py::handle text : owners_) {
    PyObject* const object = text.ptr();
    if (PyUnicode_Check(object)) {
      const int code_bytes = static_cast<int>(PyUnicode_KIND(object));
      items_.push_back({PyUnicode_DATA(object),
                        static_cast<size_t>(PyUnicode_GET_LENGTH(object)),
                        PyUnicode_IS_ASCII(object) ? 0 : code_bytes});
    } else if (PyBytes_Check(object)) {
      items_.push_back({PyBytes_AS_STRING(object),
                        static_cast<size_t>(PyBytes_GET_SIZE(object)), 0});
    } else {
      throw py::type_error(std::string(name) + "[" +
                           std::to_string(items_.size()) + "] has type " +
                           Py_TYPE(object)->tp_name +
                           "; a text must be a str or bytes.");
    }
  }
}

std::vector<std::string_view> Texts::Utf8() {
  encoded_.Truncate(0);
  std::vector<size_t> ends;
  ends.reserve(size());
  for (const Item& item : items_) {
    if (item.code_bytes == 1) Encode<Py_UCS1>(item);
    if (item.code_bytes == 2) Encode<Py_UCS2>(item);
    if (item.code_bytes == 4) Encode<Py_UCS4>(item);
    ends.push_back(encoded_.size());
  }
  // Only now has the buffer stopped moving.
  std::vector<std::string_view> views;
  views.reserve(size());
  size_t begin = 0;
  for (size_t i = 0; i < size(); begin = ends[i++]) {
    const Item& item = items_[i];
    if (item.code_bytes == 0) {
      views.emplace_back(static_cast<const char*>(item.data), item.size);
    } else {
      views.emplace_back(encoded_.span().data() + begin, ends[i] - begin);
    }
  }
  return views;
}

template <typename Code>
void Texts::Encode(const Item& item) {
  CheckTextSize(item.size);
  char* const begin = encoded_.Room(item.size * (sizeof(Code) + 1));
  char* end = begin;
  for (const Code code :
       std::span(static_cast<const Code*>(item.data), item.size)) {
    end = utf8::Encode(Encodable(code), end);
  }
  encoded_.Commit(end - begin);
}

void Texts::WriteOffsets(size_t index, std::string_view utf8,
                         std::span<const Origin> origins, int64_t* starts,
                         int64_t* ends) const {
  const bool in_bytes = items_[index].code_bytes == 0;
  CharacterCounter to_start(utf8);
  CharacterCounter to_end(utf8);
  for (const Origin& origin : origins) {
    const auto [begin, end] = origin.extent;
    *starts++ = in_bytes ? begin : to_start.Before(begin);
    *ends++ = in_bytes ? end : to_end.Before(end);
  }
}

}  // namespace bertprep::python
