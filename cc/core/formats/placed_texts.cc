#include "cc/core/formats/placed_texts.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "cc/core/base/utf8.h"

namespace bertprep {

PlacedTexts::PlacedTexts(std::shared_ptr<const Storage> storage)
    : storage_(std::move(storage)), end_(storage_->texts.size()) {}

PlacedText PlacedTexts::operator[](size_t index) const {
  const StoredText& stored = storage_->texts[begin_ + index];
  const size_t start = storage_->StartOf(begin_ + index);
  PlacedText text = {
      stored.place,
      {storage_->bytes.span().data() + start, stored.end - start},
      stored.holds_ids};
  if (stored.fault != 0) text.fault = storage_->faults[stored.fault - 1];
  return text;
}

PlacedTexts PlacedTexts::Slice(size_t first, size_t count, size_t step) const {
  if (step == 1) {
    PlacedTexts slice = *this;
    slice.begin_ += first;
    slice.end_ = slice.begin_ + count;
    return slice;
  }
  Builder copy;
  for (size_t i = 0; i < count; ++i) copy.Add((*this)[first + i * step]);
  return std::move(copy).Finish();
}

size_t PlacedTexts::CountToReach(size_t size, size_t overhead) const {
  size_t low = 0;
  for (size_t high = this->size() + 1; low < high;) {
    const size_t middle = (low + high) / 2;
    if (BytesBefore(middle) + middle * overhead < size) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

std::string_view PlacedTexts::Builder::open_text() const {
  const auto open = storage_.bytes.span().subspan(byte_count());
  return {open.data(), open.size()};
}

void PlacedTexts::Builder::AppendField(std::string_view text) {
  if (!text.empty() && !open_text().empty()) buffer().Append('\n');
  buffer().Extend(text);
}

void PlacedTexts::Builder::End(int64_t place, bool holds_ids,
                               std::string_view fault) {
  if (!fault.empty()) storage_.faults.emplace_back(fault);
  const auto number = static_cast<uint32_t>(storage_.faults.size());
  storage_.texts.push_back(
      {place, buffer().size(), fault.empty() ? 0 : number, holds_ids});
}

void PlacedTexts::Builder::EndUtf8(int64_t place) {
  if (utf8::ValidSize(open_text()) == open_text().size()) {
    End(place);
    return;
  }
  const std::string spoiled(open_text());
  Discard();
  for (size_t pos = 0; pos < spoiled.size(); ++pos) {
    const std::string_view rest = std::string_view(spoiled).substr(pos);
    const size_t valid = utf8::ValidSize(rest);
    buffer().Extend(rest.substr(0, valid));
    pos += valid;
  }
  End(place, /*holds_ids=*/false, "not UTF-8; save the file as UTF-8.");
}

void PlacedTexts::Builder::Add(const PlacedText& text) {
  buffer().Extend(text.bytes);
  End(text.place, text.holds_ids, text.fault);
}

PlacedTexts PlacedTexts::Builder::Finish() && {
  return PlacedTexts(std::make_shared<const Storage>(std::move(storage_)));
}

}  // namespace bertprep
