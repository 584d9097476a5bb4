#include "cc/core/vocab/detokenize.h"

#include <algorithm>

#include "cc/core/base/error.h"
#include "cc/core/base/utf8.h"
#include "cc/core/vocab/spelling.h"

namespace bertprep {
namespace {

// How many bytes at the start of `bad` could begin a character: one at least.
size_t CutCharacterSize(std::string_view bad) {
  size_t size = 1;
  for (; size < std::min<size_t>(bad.size(), 3); ++size) {
    const std::string completed =
        std::string(bad.substr(0, size + 1)) + "\x80\x80";
    if (!utf8::Decode(completed, 0).valid()) break;
  }
  return size;
}

// Puts U+FFFD for each character that is cut short, and each other bad byte.
void MendUtf8(std::string& text) {
  if (utf8::ValidSize(text) == text.size()) return;
  std::string mended;
  for (std::string_view rest = text; !rest.empty();) {
    const size_t valid = utf8::ValidSize(rest);
    mended += rest.substr(0, valid);
    rest.remove_prefix(valid);
    if (rest.empty()) break;
    utf8::Append(utf8::kReplacement, mended);
    rest.remove_prefix(CutCharacterSize(rest));
  }
  text = mended;
}

// Joins the tokens of one row, one at a time.
class Joiner {
 public:
  Joiner(const Vocab& vocab, std::string& text)
      : vocab_(vocab), options_(vocab.options()), text_(text) {
    text_.clear();
  }

  void Add(int32_t id) {
    if (options_.model != ModelKind::kWordPiece) {
      AddBytes(id);
    } else if (!is_first_ && vocab_.ContinuesWord(id)) {
      text_ += vocab_.token(id).substr(options_.suffix_indicator.size());
    } else {
      AddWord(vocab_.token(id));
    }
    is_first_ = false;
  }

  void AddWord(std::string_view word) {
    EndFallback();
    if (!is_first_) text_ += ' ';
    text_ += word;
    fallback_begin_ = text_.size();
    is_first_ = false;
  }

  void Finish() {
    EndFallback();
    if (options_.decoder == Decoder::kByteLevel) MendUtf8(text_);
    if (options_.decoder == Decoder::kReplaceStrip && text_.starts_with(' '))
      text_.erase(0, 1);
  }

 private:
  void AddBytes(int32_t id) {
    const std::string_view token = vocab_.token(id);
    if (options_.decode_bytes && FallbackByte(token)) {
      AppendTokenBytes(vocab_, id, text_);
      return;
    }
    EndFallback();
    if (is_first_ && options_.decoder == Decoder::kMetaspace) {
      text_ = token;
      for (size_t mark = text_.find(kSpaceMark); mark != std::string::npos;
           mark = text_.find(kSpaceMark, mark)) {
        text_.erase(mark, kSpaceMark.size());
      }
    } else {
      AppendTokenBytes(vocab_, id, text_);
    }
    fallback_begin_ = text_.size();
  }

  // If the last "<0xNN>" tokens are not UTF-8 together, each gives U+FFFD.
  void EndFallback() {
    if (!options_.decode_bytes) return;
    const size_t count = text_.size() - fallback_begin_;
    if (utf8::ValidSize(std::string_view(text_).substr(fallback_begin_)) ==
        count)
      return;
    text_.resize(fallback_begin_);
    for (size_t i = 0; i < count; ++i) utf8::Append(utf8::kReplacement, text_);
  }

  const Vocab& vocab_;
  const VocabOptions& options_;
  std::string& text_;
  bool is_first_ = true;
  size_t fallback_begin_ = 0;  // The text from here on is of "<0xNN>" tokens.
};

}  // namespace

template <typename T>
void Detokenize(const Vocab& vocab, std::span<const T> ids,
                const DetokenizeOptions& options, std::string& text) {
  Joiner joiner(vocab, text);
  for (const T id : ids) {
    if (id >= vocab.size() && options.unknown) {
      joiner.AddWord(*options.unknown);
    } else if (id < 0 || id >= vocab.size()) {
      Refuse("the id ", id, " is not in this vocabulary of ", vocab.size(),
             " tokens.");
    } else if (!options.skip_special_tokens ||
               !vocab.IsSpecial(static_cast<int32_t>(id))) {
      joiner.Add(static_cast<int32_t>(id));
    }
  }
  joiner.Finish();
}

template void Detokenize(const Vocab&, std::span<const int32_t>,
                         const DetokenizeOptions&, std::string&);
template void Detokenize(const Vocab&, std::span<const int64_t>,
                         const DetokenizeOptions&, std::string&);

}  // namespace bertprep
