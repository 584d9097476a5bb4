#include "cc/core/reading/sentence_batch.h"

#include <algorithm>
#include <array>

#include "cc/core/base/utf8.h"
#include "cc/core/reading/validation_split.h"
#include "cc/core/rows/segmented_words.h"
#include "cc/core/tokenizer/tokenizer.h"

namespace bertprep {
namespace {

// Whether cutting a text before spaces leaves its ids unchanged. The ids do
// change if the model puts a space before each text and keeps line breaks.
bool MayCutBeforeSpaces(const CompiledVocab& compiled) {
  return std::ranges::all_of(
      std::array<std::string_view, 4>{"a. B", "a.  B", "a.\nB", "a.\tB"},
      [&](std::string_view text) {
        Tokenizer tokenizer(compiled);
        Pieces whole;
        Pieces parts;
        tokenizer.Tokenize(text, whole);
        tokenizer.Tokenize(text.substr(0, 2), parts);
        tokenizer.Tokenize(text.substr(2), parts);
        return std::ranges::equal(whole.ids.span(), parts.ids.span());
      });
}

// Copies `text` without its invalid UTF-8, and with LF for CRLF if `drops_cr`.
std::string CleanCopy(std::string_view text, bool drops_cr) {
  std::string clean;
  for (size_t pos = 0; pos < text.size();) {
    const utf8::Decoded next = utf8::Decode(text, pos);
    if (next.valid() && !(drops_cr && text.substr(pos).starts_with("\r\n")))
      clean += text.substr(pos, next.size);
    pos += next.size;
  }
  return clean;
}

}  // namespace

SentenceBatch::SentenceBatch(const CompiledVocab& compiled,
                             const ReadOptions& options, const TextCheck& check)
    : compiled_(compiled),
      options_(options),
      check_(check),
      minds_spaces_(options.other ||
                    compiled.vocab.options().model != ModelKind::kWordPiece),
      keeps_spaces_(minds_spaces_ && !options.skip_line_tails),
      joins_(keeps_spaces_ && !options.other && !MayCutBeforeSpaces(compiled)) {
}

void SentenceBatch::StartDocument(const char* begin, bool is_record) {
  text_end_ = begin;
  is_record_ = is_record;
  has_open_document_ = false;
}

void SentenceBatch::Add(std::string_view text, size_t settled) {
  if (!minds_spaces_) {
    texts_.push_back(text);
    return;
  }
  if (!HasVisibleText(text)) return;
  if (!keeps_spaces_) {
    texts_.push_back(
        text.substr(0, text.size() - (text.ends_with('\r') ? 1 : 0)));
    traits_.push_back({is_record_, false});
    return;
  }
  constexpr std::string_view kSpaces = " \t\r\n";
  const char* const begin = text_end_ != nullptr ? text_end_ : text.data();
  text_end_ = text.data() + text.find_last_not_of(kSpaces) + 1;
  // Join this sentence to the previous one if no space separates them, as after
  // a Chinese full stop, since a cut there could change the ids.
  if (kSpaces.find(*begin) == std::string_view::npos && size() > settled) {
    texts_.back() = {texts_.back().data(), text_end_};
    return;
  }
  texts_.emplace_back(begin, text_end_);
  traits_.push_back({is_record_, has_open_document_ && size() > 1});
  has_open_document_ = true;
}

void SentenceBatch::EndRecord(std::string_view record) {
  if (has_open_document_)
    texts_.back() = {texts_.back().data(), record.data() + record.size()};
  has_open_document_ = false;
}

std::span<const int64_t> SentenceBatch::Tokenize(Pieces& out) {
  splits_.resize(size() + 1);
  splits_[0] = static_cast<int64_t>(out.size());
  if (texts_.empty()) return splits_;  // A vocabulary may have no tokenizer.
  if (minds_spaces_) Clean();
  if (options_.is_glance && out.size() > 0) {
    std::ranges::fill(splits_, out.size());
  } else if (options_.other) {
    options_.other(texts_, out.ids, std::span(splits_).subspan(1));
  } else if (joins_ || options_.is_segmented) {
    TokenizeWithOrigins(out);
  } else {
    Tokenizer(compiled_).TokenizeBatch(texts_, out, splits_);
  }
  texts_.clear();
  traits_.clear();
  copies_.clear();
  return splits_;
}

void SentenceBatch::Clean() {
  for (size_t i = 0; i < size(); ++i) {
    std::string_view& text = texts_[i];
    const bool is_of_file = !traits_[i].is_of_record;
    if (is_of_file) text = utf8::WithoutBom(text);
    // Dropping the CR here avoids copying most lines of a file with CRLF.
    if (is_of_file && text.starts_with("\r\n")) text.remove_prefix(1);
    if ((is_of_file && text.find('\r') != std::string_view::npos) ||
        (check_.skipped_count > 0 && utf8::ValidSize(text) < text.size())) {
      text = copies_.emplace_back(CleanCopy(text, is_of_file));
    }
  }
}

void SentenceBatch::TokenizeWithOrigins(Pieces& out) {
  JoinDocuments();
  placed_.Truncate(0);
  whole_splits_.resize(wholes_.size() + 1);
  Tokenizer(compiled_).TokenizeBatch(wholes_, placed_, whole_splits_);
  for (size_t i = 0; i < wholes_.size(); ++i) {
    const size_t begin = whole_splits_[i];
    const size_t count = whole_splits_[i + 1] - whole_splits_[i];
    const auto ids = placed_.ids.span().subspan(begin, count);
    const auto origins = placed_.origins.span().subspan(begin, count);
    // A piece that crosses a sentence's end goes with the next sentence.
    size_t taken = 0;
    for (size_t sentence = firsts_[i], end = 0; sentence < firsts_[i + 1];
         ++sentence) {
      end += texts_[sentence].size();
      while (taken < count && origins[taken].extent.end <= end) ++taken;
      splits_[sentence + 1] = static_cast<int64_t>(out.size() + taken);
    }
    if (options_.is_segmented) {
      AppendSegmented(compiled_.vocab, wholes_[i], ids, origins, out.ids);
    } else {
      out.ids.Extend(ids);
    }
  }
}

void SentenceBatch::JoinDocuments() {
  wholes_.clear();
  firsts_ = {0};
  for (size_t first = 0, end = 1; first < size(); first = end++) {
    while (joins_ && end < size() && traits_[end].goes_on) ++end;
    wholes_.push_back(texts_[first]);
    firsts_.push_back(end);
    if (end == first + 1) continue;
    std::string& whole = copies_.emplace_back();
    for (size_t i = first; i < end; ++i) whole += texts_[i];
    wholes_.back() = whole;
  }
}

}  // namespace bertprep
