#ifndef BERTPREP_CC_CORE_FORMATS_PLACED_TEXTS_H_
#define BERTPREP_CC_CORE_FORMATS_PLACED_TEXTS_H_

// The result of reading any corpus format: many texts in one buffer.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cc/core/base/buffer.h"

namespace bertprep {

// The text of one record, or a byte range of a text file, with its location.
struct PlacedText {
  // Where the text is in its file: a byte offset, or the number of a line or
  // record. It increases through the file.
  int64_t place;
  std::string_view bytes;
  // Whether `bytes` holds int32 token ids instead of text.
  bool holds_ids = false;
  // What is wrong, if the record is broken. `bytes` is then what could be read.
  std::string_view fault = {};
};

// An immutable sequence of PlacedText. Copies share their memory.
class PlacedTexts {
 public:
  class Builder;

  size_t size() const { return end_ - begin_; }
  size_t byte_count() const { return BytesBefore(size()); }
  bool may_have_faults() const { return !storage_->faults.empty(); }

  PlacedText operator[](size_t index) const;

  // Returns `count` texts, from `first` on and `step` apart. With a step above
  // 1 they are copied, so that the texts between them can be freed.
  PlacedTexts Slice(size_t first, size_t count, size_t step) const;

  // Returns the least number of leading texts that total `size` bytes, or
  // size() + 1 if all of them total less. Each text counts as `overhead` bytes
  // longer than it is.
  size_t CountToReach(size_t size, size_t overhead) const;

 private:
  struct StoredText {
    int64_t place;
    // The offset in `Storage::bytes` at which this text ends.
    size_t end;
    // The error's number in `faults`, from 1, or 0 if the text has none.
    uint32_t fault;
    bool holds_ids;
  };
  struct Storage {
    Buffer<char> bytes;
    std::vector<StoredText> texts;
    std::vector<std::string> faults;

    size_t StartOf(size_t index) const {
      return index == 0 ? 0 : texts[index - 1].end;
    }
  };

  explicit PlacedTexts(std::shared_ptr<const Storage> storage);

  size_t BytesBefore(size_t index) const {
    return storage_->StartOf(begin_ + index) - storage_->StartOf(begin_);
  }

  std::shared_ptr<const Storage> storage_;
  size_t begin_ = 0;
  size_t end_;
};

// A parser writes a record's text in pieces, straight into the final buffer,
// and then ends or discards it. Until then the text is "open".
class PlacedTexts::Builder {
 public:
  size_t size() const { return storage_.texts.size(); }
  size_t byte_count() const { return storage_.StartOf(size()); }
  bool has_faults() const { return !storage_.faults.empty(); }

  // Bytes appended to this buffer become part of the text being built.
  Buffer<char>& buffer() { return storage_.bytes; }
  std::string_view open_text() const;

  // Adds one field of a record. A line break separates non-empty fields.
  void AppendField(std::string_view text);

  void End(int64_t place, bool holds_ids = false, std::string_view fault = {});
  // Ends a text that must be UTF-8. If it is not, the record is marked as
  // broken and loses its bad bytes.
  void EndUtf8(int64_t place);
  void Discard() { storage_.bytes.Truncate(byte_count()); }

  // Adds a whole text. Do not call it while another text is being built.
  void Add(const PlacedText& text);

  PlacedTexts Finish() &&;

 private:
  Storage storage_;
};

// Calls `reader.ReadRecord(builder)` until the texts total `size` bytes
// (counting one extra byte for each text) or the file ends. With
// `stops_at_fault`, it also stops after the first broken record.
template <typename Reader>
PlacedTexts ReadRecords(Reader& reader, size_t size, bool stops_at_fault) {
  PlacedTexts::Builder texts;
  while (texts.byte_count() + texts.size() < size &&
         !(stops_at_fault && texts.has_faults()) && reader.ReadRecord(texts)) {
  }
  return std::move(texts).Finish();
}

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_FORMATS_PLACED_TEXTS_H_
