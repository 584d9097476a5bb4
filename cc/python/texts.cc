#include "cc/python/texts.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <string>

#include "cc/core/base/bytes.h"
#include "cc/core/base/limits.h"
#include "cc/core/base/utf8.h"
#include "cc/core/tokenizer/tokenizer.h"
#include "cc/python/arrow_texts.h"

namespace bertprep::python {
namespace {

namespace py = pybind11;

constexpr size_t kObjectsAhead = 32;

// UTF-8 cannot hold a lone surrogate, but a `str` can. Google's tokenizer
// treats one as a letter that no token has.
char32_t Encodable(char32_t code) {
  return code >= 0xD800 && code <= 0xDFFF ? utf8::kNoCharacter : code;
}

// The UTF-8 of a character below U+10000. A table spares the branch on its
// size, which is mispredicted at every space between words of another script.
struct Encoding {
  std::array<char, 3> bytes;
  uint8_t size;
};

const auto kEncodings = [] {
  std::array<Encoding, 0x10000> encodings = {};
  for (char32_t code = 0; auto& [bytes, size] : encodings) {
    size = utf8::Encode(Encodable(code++), bytes.data()) - bytes.data();
  }
  return encodings;
}();

// Returns the end of the UTF-8, and may write three bytes past that end.
template <typename Code>
char* EncodeAs(const void* data, size_t size, char* out) {
  for (const char32_t code : std::span(static_cast<const Code*>(data), size)) {
    if (code > 0xFFFF) {
      out = utf8::Encode(code, out);
    } else {
      const Encoding encoding = kEncodings[code];
      std::memcpy(out, &encoding, sizeof encoding);
      out += encoding.size;
    }
  }
  return out;
}

// Reads eight bytes at a time, and the last read overlaps the one before it. A
// loop over the remaining bytes would be mispredicted for every text.
bool IsAscii(std::string_view text) {
  if (text.size() < 8)
    return std::ranges::all_of(text, [](uint8_t byte) { return byte < 0x80; });
  uint64_t bits = Load64(&text[text.size() - 8]);
  for (size_t i = 0; i + 8 < text.size(); i += 8) bits |= Load64(&text[i]);
  return (bits & InEveryByte(0x80)) == 0;
}

}  // namespace

Texts::Texts(const py::handle& texts, std::string_view name)
    : owner_(py::reinterpret_borrow<py::object>(texts)) {
  if (py::isinstance<ArrowTexts>(texts)) {
    const auto& arrow = texts.cast<const ArrowTexts&>();
    are_arrow_strings_ = !arrow.are_binary();
    bytes_count_ = arrow.are_binary() ? arrow.size() : 0;
    items_.reserve(arrow.size());
    for (const std::string_view text : arrow.Views(name)) {
      items_.push_back({text.data(), text.size(), 0});
    }
    return;
  }
  const py::tuple objects = owner_;
  owner_ = objects;
  items_.reserve(objects.size());
  const std::span<PyObject*> all(PySequence_Fast_ITEMS(objects.ptr()),
                                 objects.size());
  for (size_t i = 0; i < all.size(); ++i) {
    // This loop holds the GIL, so its cache misses would stall every thread.
    const auto* const ahead = reinterpret_cast<const PyASCIIObject*>(
        all[std::min(i + kObjectsAhead, all.size() - 1)]);
    __builtin_prefetch(ahead);
    __builtin_prefetch(&ahead->state);
    PyObject* const object = all[i];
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
      throw py::type_error(std::string(name) + "[" + std::to_string(i) +
                           "] has type " + Py_TYPE(object)->tp_name +
                           "; a text must be a str or bytes. Drop missing "
                           "values, or replace them with ''.");
    }
  }
}

void Texts::Shorten(const CompiledVocab& compiled, size_t pieces,
                    std::string_view prefix) {
  Buffer<char> scratch;
  for (Item& item : items_) {
    Item start = item;
    for (start.size = 4096 + 16 * pieces;
         item.code_bytes != 0 && start.size < item.size / 2; start.size *= 4) {
      scratch.Truncate(0);
      scratch.Extend(prefix);
      Encoded(start, scratch);
      if (Tokenizer(compiled).Decides({scratch.span().data(), scratch.size()},
                                      pieces))
        item = start;
    }
  }
}

size_t Texts::Length(Portion portion) const {
  size_t length = 0;
  for (size_t i = portion.begin; i < portion.end; ++i) {
    CheckTextSize(items_[i].size);
    length += items_[i].size;
  }
  return length;
}

size_t Texts::CountWithin(Portion portion, size_t length) const {
  size_t end = portion.begin + 1;
  for (size_t sum = items_[portion.begin].size; end < portion.end; ++end) {
    sum += items_[end].size + 1;
    if (sum > length) break;
  }
  return end - portion.begin;
}

std::string_view Texts::Encoded(const Item& item, Buffer<char>& scratch) {
  const auto [data, size, code_bytes] = item;
  if (code_bytes == 0) return {static_cast<const char*>(data), size};
  CheckTextSize(size);
  char* const begin = scratch.Room(size * (code_bytes + 1) + sizeof(Encoding));
  const char* end = begin;
  if (code_bytes == 1) end = EncodeAs<Py_UCS1>(data, size, begin);
  if (code_bytes == 2) end = EncodeAs<Py_UCS2>(data, size, begin);
  if (code_bytes == 4) end = EncodeAs<Py_UCS4>(data, size, begin);
  scratch.Commit(end - begin);
  return {begin, static_cast<size_t>(end - begin)};
}

void Texts::Utf8(size_t first, std::span<std::string_view> views,
                 Buffer<char>& scratch) const {
  const auto items = std::span(items_).subspan(first, views.size());
  scratch.Truncate(0);
  for (size_t i = 0; i < items.size(); ++i) {
    if (const Item& ahead = items[std::min(i + 2, items.size() - 1)];
        ahead.code_bytes != 0) {
      Prefetch({static_cast<const char*>(ahead.data),
                ahead.size * ahead.code_bytes});
    }
    views[i] = Encoded(items[i], scratch);
  }
  // `scratch` may have moved as it grew, so point the views at it again.
  std::string_view rest(scratch.span().data(), scratch.size());
  for (size_t i = 0; !rest.empty(); ++i) {
    if (items[i].code_bytes == 0) continue;
    views[i] = rest.substr(0, views[i].size());
    rest.remove_prefix(views[i].size());
  }
}

std::vector<std::string_view> Texts::Utf8(size_t threads) {
  std::vector<std::string_view> views(size());
  const Division division(size(), threads);
  encoded_ = std::vector<Buffer<char>>(division.size());
  division.Run([&](Portion portion) {
    Utf8(portion.begin,
         std::span(views).first(portion.end).subspan(portion.begin),
         encoded_[portion.index]);
  });
  return views;
}

void Texts::AppendOffsets(size_t index, std::string_view utf8,
                          std::span<const Origin> origins,
                          utf8::CharacterCounter& counter, Offsets& out) const {
  if (are_arrow_strings_ ? IsAscii(utf8) : items_[index].code_bytes == 0) {
    out.Append(origins, std::identity());
    return;
  }
  counter.Start(utf8);
  out.Append(origins, [&](uint32_t byte) { return counter.Before(byte); });
}

}  // namespace bertprep::python
