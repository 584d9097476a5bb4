#include "cc/python/texts.h"

#include <string>

#include "cc/core/base/limits.h"
#include "cc/core/base/utf8.h"
#include "cc/core/tokenizer/tokenizer.h"

namespace bertprep::python {
namespace {

namespace py = pybind11;

// UTF-8 cannot hold the lone surrogate that a `str` may. Google's tokenizer
// takes it for a letter that no token has.
char32_t Encodable(char32_t code) {
  return code >= 0xD800 && code <= 0xDFFF ? utf8::kNoCharacter : code;
}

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
      ++bytes_count_;
      items_.push_back({PyBytes_AS_STRING(object),
                        static_cast<size_t>(PyBytes_GET_SIZE(object)), 0});
    } else {
      throw py::type_error(std::string(name) + "[" +
                           std::to_string(items_.size()) + "] has type " +
                           Py_TYPE(object)->tp_name +
                           "; a text must be a str or bytes. Drop missing "
                           "values, or replace them with ''.");
    }
  }
}

void Texts::Shorten(const CompiledVocab& compiled, size_t pieces) {
  for (Item& item : items_) {
    Item start = item;
    for (start.size = 4096 + 16 * pieces;
         item.code_bytes != 0 && start.size < item.size / 2; start.size *= 4) {
      encoded_.Truncate(0);
      Encode(start);
      if (Tokenizer(compiled).Decides({encoded_.span().data(), encoded_.size()},
                                      pieces))
        item = start;
    }
  }
}

void Texts::Encode(const Item& item) {
  if (item.code_bytes == 1) EncodeAs<Py_UCS1>(item);
  if (item.code_bytes == 2) EncodeAs<Py_UCS2>(item);
  if (item.code_bytes == 4) EncodeAs<Py_UCS4>(item);
}

std::vector<std::string_view> Texts::Utf8() {
  encoded_.Truncate(0);
  std::vector<size_t> ends;
  ends.reserve(size());
  for (const Item& item : items_) {
    Encode(item);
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
void Texts::EncodeAs(const Item& item) {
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
  utf8::CharacterCounter counter(utf8);
  for (const Origin& origin : origins) {
    const auto [begin, end] = origin.extent;
    *starts++ = in_bytes ? begin : counter.Before(begin);
    *ends++ = in_bytes ? end : counter.Before(end);
  }
}

}  // namespace bertprep::python
