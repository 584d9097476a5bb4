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
#include "cc/core/tokenizer/offsets.h"

namespace bertprep::python {

// A sequence of `str` and `bytes`, or ArrowTexts, readable as UTF-8 without the
// GIL.
//
// Python's own conversion would need the GIL, and would leave a second copy of
// each text cached inside its `str`.
class Texts {
 public:
  // The constructor and the destructor need the GIL. `name` is the argument's
  // name for error messages.
  Texts(const pybind11::handle& texts, std::string_view name);

  size_t size() const { return items_.size(); }

  // How many of the texts are `bytes` and not `str`.
  size_t bytes_count() const { return bytes_count_; }

  // Cuts off the part of each long `str` that cannot change its first `pieces`
  // tokens, given the `prefix` before it, so that this part is never encoded.
  void Shorten(const CompiledVocab& compiled, size_t pieces,
               std::string_view prefix);

  // Returns the total length, as Python counts it, of the texts in `portion`.
  // Refuses a text that is too long.
  size_t Length(Portion portion) const;

  // Returns how many leading texts of `portion` total at most `length`. The
  // result is at least 1.
  size_t CountWithin(Portion portion, size_t length) const;

  // Fills `views` with the UTF-8 of the texts from `first` on. A `str` that is
  // not ASCII is encoded into `scratch`.
  void Utf8(size_t first, std::span<std::string_view> views,
            Buffer<char>& scratch) const;
  // The UTF-8 of every text. The views are valid until the next call.
  std::vector<std::string_view> Utf8(size_t threads = 1);

  // Appends the origins of the pieces of text `index`, whose UTF-8 is `utf8`,
  // in the units that Python indexes it by: characters or bytes.
  void AppendOffsets(size_t index, std::string_view utf8,
                     std::span<const Origin> origins,
                     utf8::CharacterCounter& counter, Offsets& out) const;

 private:
  struct Item {
    const void* data;
    size_t size;
    // The bytes for each character of a `str` that needs encoding (1, 2 or 4),
    // or 0 if `data` can be used as it is.
    int code_bytes;
  };

  static std::string_view Encoded(const Item& item, Buffer<char>& scratch);

  // Keeps the texts alive, since another thread may change the caller's list.
  pybind11::object owner_;
  std::vector<Item> items_;
  std::vector<Buffer<char>> encoded_;
  size_t bytes_count_ = 0;
  bool are_arrow_strings_ = false;
};

}  // namespace bertprep::python

#endif  // BERTPREP_CC_PYTHON_TEXTS_H_
