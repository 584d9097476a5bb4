#include "cc/core/vocab/detokenize.h"

#include <algorithm>
#include <cstring>

#include "cc/core/base/error.h"
#include "cc/core/base/utf8.h"
#include "cc/core/vocab/spelling.h"

namespace bertprep {
namespace {

bool IsUtf8(std::string_view text) {
  return utf8::ValidSize(text) == text.size();
}

// Returns how many bytes at the start of `bad` are a valid but incomplete
// character, and at least 1.
size_t CutCharacterSize(std::string_view bad) {
  size_t size = 1;
  for (; size < std::min<size_t>(bad.size(), 3); ++size) {
    const std::string completed =
        std::string(bad.substr(0, size + 1)) + "\x80\x80";
    if (!utf8::Decode(completed, 0).valid()) break;
  }
  return size;
}

// Replaces each truncated character, and each other invalid byte, by U+FFFD.
void MendUtf8(std::string& text) {
  if (IsUtf8(text)) return;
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

void StripLeadingSpace(const VocabOptions& options, std::string& text) {
  if (options.decoder == Decoder::kReplaceStrip && text.starts_with(' '))
    text.erase(0, 1);
}

// Appends a token that is not the first of its row.
void AppendLaterToken(const Vocab& vocab, int32_t id, std::string& text) {
  if (vocab.options().model != ModelKind::kWordPiece) {
    AppendTokenBytes(vocab, id, text);
  } else if (vocab.ContinuesWord(id)) {
    text += vocab.token(id).substr(vocab.options().suffix_indicator.size());
  } else {
    (text += ' ') += vocab.token(id);
  }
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
    } else if (is_first_ || !vocab_.ContinuesWord(id)) {
      AddWord(vocab_.token(id));
    } else {
      AppendLaterToken(vocab_, id, text_);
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
    StripLeadingSpace(options_, text_);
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

  // Ends a sequence of byte fallback "<0xNN>" tokens. If their bytes are not
  // valid UTF-8 together, each becomes U+FFFD.
  void EndFallback() {
    if (!options_.decode_bytes) return;
    const size_t count = text_.size() - fallback_begin_;
    if (IsUtf8(std::string_view(text_).substr(fallback_begin_))) return;
    text_.resize(fallback_begin_);
    for (size_t i = 0; i < count; ++i) utf8::Append(utf8::kReplacement, text_);
  }

  const Vocab& vocab_;
  const VocabOptions& options_;
  std::string& text_;
  bool is_first_ = true;
  // The offset in `text_` at which the current sequence of "<0xNN>" tokens
  // begins.
  size_t fallback_begin_ = 0;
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

DecodingTable::DecodingTable(const Vocab& vocab)
    : vocab_(vocab), tokens_(vocab.size()) {
  std::string text;
  for (int32_t id = 0; id < vocab.size(); ++id) {
    text.clear();
    AppendLaterToken(vocab, id, text);
    TokenText& token = tokens_[id];
    token.is_special = vocab.IsSpecial(id);
    token.is_fragment = !IsUtf8(text);
    token.is_long = text.size() > token.bytes.size();
    token.is_fallback_byte =
        vocab.options().decode_bytes && FallbackByte(vocab.token(id));
    if (!token.is_long) token.size = text.copy(token.bytes.data(), text.size());
  }
}

void DecodingTable::Detokenize(std::span<const int32_t> ids,
                               bool skip_special_tokens,
                               std::string& text) const {
  const TokenText* const tokens = tokens_.data();
  const auto is_skipped = [=](int32_t id) {
    return skip_special_tokens && tokens[id].is_special;
  };
  while (!ids.empty() && is_skipped(ids[0])) ids = ids.subspan(1);
  // This loop also starts all the loads that miss the cache, so they overlap.
  size_t most_bytes = sizeof(TokenText);
  bool has_fragment = false;
  bool has_fallback_byte = false;
  for (const int32_t id : ids) {
    most_bytes += tokens[id].size;
    has_fragment |= tokens[id].is_fragment;
    has_fallback_byte |= tokens[id].is_fallback_byte;
  }
  if (has_fallback_byte || ids.empty()) {
    bertprep::Detokenize(vocab_, ids, {skip_special_tokens}, text);
    return;
  }

  Joiner(vocab_, text).Add(ids[0]);
  size_t size = text.size();
  text.resize(size + most_bytes);
  char* out = text.data();
  std::string long_text;
  for (const int32_t id : ids.subspan(1)) {
    if (is_skipped(id)) continue;
    const TokenText token = tokens[id];
    if (token.is_long) [[unlikely]] {
      long_text.clear();
      AppendLaterToken(vocab_, id, long_text);
      text.resize(text.size() + long_text.size());
      out = text.data();
      size += long_text.copy(out + size, long_text.size());
    } else {
      std::memcpy(out + size, &token, sizeof token);
      size += token.size;
    }
  }
  text.resize(size);
  if (has_fragment) MendUtf8(text);
  StripLeadingSpace(vocab_.options(), text);
}

}  // namespace bertprep
