#ifndef BERTPREP_CC_PYTHON_TEXTS_H_
#define BERTPREP_CC_PYTHON_TEXTS_H_

#include <pybind11/pybind11.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "cc/core/base/buffer.h"
#include "cc/core/base/threads.h"
#include "cc/core/base/utf8.h"
#include "cc/core/text/pieces.h"
#include "cc/core/tokenizer/compiled_vocab.h"

namespace bertprep::python {

// A sequence of `str` and `bytes`, or ArrowTexts, readable as UTF-8 without the
// GIL.
//
// Python's own conversion would need the GIL, and would leave a second copy of
// each text cached inside its `str`.
class Texts {
 public:
  // Needs the GIL, as does the destructor. `name` is for messages.
  Texts(const pybind11::handle& texts, std::string_view name);

  size_t size() const { return items_.size(); }

  size_t bytes_count() const { return bytes_count_; }  // The rest are `str`.

  // Spares the encoding of what cannot change the first `pieces` of a text with
  // `prefix` before it.
  void Shorten(const CompiledVocab& compiled, size_t pieces,
               std::string_view prefix);

  // The characters or bytes of some texts. Refuses a text that is too long.
  size_t Length(Part part) const;

  // How many of the part's first texts make up about `length`: one at least.
  size_t CountWithin(Part part, size_t length) const;

  // The texts from `first` on as UTF-8, one for each of `views`. Those that are
  // not ASCII or bytes lie in `scratch`.
  void Utf8(size_t first, std::span<std::string_view> views,
            Buffer<char>& scratch) const;
  // Every text, valid until the next call.
  std::vector<std::string_view> Utf8(size_t threads = 1);

  // Appends the origins of the pieces of text `index`, whose UTF-8 is `utf8`,
  // in the units that Python indexes it by: characters or bytes.
  void AppendOffsets(size_t index, std::string_view utf8,
                     std::span<const Origin> origins,
                     utf8::CharacterCounter& counter, Buffer<int64_t>& starts,
                     Buffer<int64_t>& ends) const;

 private:
  struct Item {
    const void* data;
    size_t size;
    int code_bytes;  // 1, 2 or 4 for a `str` to encode; 0 if it is bytes.
  };

  static std::string_view Encoded(const Item& item, Buffer<char>& scratch);

  pybind11::object owner_;  // Another thread may change the caller's list.
  std::vector<Item> items_;
  std::vector<Buffer<char>> encoded_;
  size_t bytes_count_ = 0;
  bool are_arrow_strings_ = false;
};

}  // namespace bertprep::python

#endif  // BERTPREP_CC_PYTHON_TEXTS_H_
