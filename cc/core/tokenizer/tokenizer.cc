#include "cc/core/tokenizer/tokenizer.h"

#include <algorithm>
#include <cstring>

#include "cc/core/base/bytes.h"
#include "cc/core/base/error.h"
#include "cc/core/tokenizer/merge.h"

namespace bertprep {
namespace {

constexpr size_t kMaxExcerptSize = Window::kCapacity - 1;  // And a space.
constexpr size_t kTextsAhead = 4;

// Whether the scan would end a run at this byte.
bool IsAsciiBreak(char c) {
  return c >= '\t' && c <= '~' && !IsAsciiLetterOrDigit(c);
}

}  // namespace

Tokenizer::Tokenizer(const CompiledVocab& compiled, const Backend& backend)
    : compiled_(compiled),
      options_(compiled.vocab.options()),
      backend_(backend),
      window_(Window::OfThisThread()),
      general_(compiled) {
  if (options_.ids_only) {
    Refuse("a vocabulary from Vocab.of_ids cannot tokenize text; pass the ids ",
           "that its own tokenizer gives.");
  }
}

void Tokenizer::TokenizeBatch(std::span<const std::string_view> texts,
                              Pieces& out, std::span<int64_t> row_splits) {
  size_t bytes = 0;
  for (const std::string_view text : texts) {
    CheckTextSize(text.size());
    bytes += text.size();
  }
  out.ids.Room(LikelyCount(bytes));
  if (out.with_origins) out.origins.Room(LikelyCount(bytes));
  Begin(out);
  row_splits[0] = static_cast<int64_t>(out.size());
  for (size_t i = 0; i < texts.size(); ++i) {
    if (i + kTextsAhead < texts.size()) Prefetch(texts[i + kTextsAhead]);
    AddText(texts[i], texts[i].size(), out, row_splits[i + 1]);
  }
  Flush(out);
}

void Tokenizer::TokenizeStarts(std::span<const std::string_view> texts,
                               std::span<size_t> reaches, Pieces& out,
                               std::span<int64_t> row_splits) {
  Begin(out);
  row_splits[0] = static_cast<int64_t>(out.size());
  for (size_t i = 0; i < texts.size(); ++i) {
    CheckTextSize(texts[i].size());
    if (i + kTextsAhead < texts.size()) Prefetch(texts[i + kTextsAhead]);
    reaches[i] = AddText(texts[i], std::min(reaches[i], texts[i].size()), out,
                         row_splits[i + 1]);
  }
  Flush(out);
}

size_t Tokenizer::Tokenize(std::string_view text, Pieces& out, size_t limit) {
  constexpr size_t kBytesAPiece = 6;  // A little more than English needs.
  CheckTextSize(text.size());
  Begin(out);
  if (!FitsThePasses(text)) return general_.Tokenize(text, out, limit);
  const size_t full_size = out.size() + limit;
  Excerpts excerpts(compiled_, text);
  int64_t row_end = 0;
  for (size_t reach = 0; reach < text.size() && out.size() < full_size;) {
    reach = std::min(text.size(), 2 * reach + kBytesAPiece * (limit + 4));
    AddExcerpts(excerpts, reach, out, row_end);
    Flush(out);
    // No excerpt ends in sight, and the general path can stop without one.
    if (excerpts.position() + kMaxExcerptSize < reach) [[unlikely]] {
      out.Truncate(full_size - limit);
      return general_.Tokenize(text, out, limit);
    }
  }
  out.Truncate(full_size);
  return excerpts.position();
}

bool Tokenizer::Decides(std::string_view start, size_t limit) {
  Pieces pieces{.with_origins = true};
  const size_t read = Tokenize(start, pieces, limit);
  return read + kMaxAddedTokenBytes < start.size() &&
         Normalizer::StopsSigma(start.substr(read));
}

// The window may still hold what an exception left there.
void Tokenizer::Begin(const Pieces& out) {
  window_.size = 0;
  window_.excerpt_count = 0;
  window_.with_origins = out.with_origins;
  is_all_general_ = options_.keep_whitespace || options_.decompose ||
                    options_.compose || compiled_.max_short_word == 0 ||
                    out.with_unknown_texts ||
                    compiled_.added.LooksBack(out.with_origins);
}

// Returns how many bytes it has taken. `row_end` is set by the next Flush.
size_t Tokenizer::AddText(std::string_view text, size_t reach, Pieces& out,
                          int64_t& row_end) {
  if (!FitsThePasses(text)) [[unlikely]] {
    Flush(out);
    const bool takes_all = reach == text.size();
    if (takes_all) general_.Tokenize(text, out, kNoLimit);
    row_end = static_cast<int64_t>(out.size());
    return takes_all ? text.size() : 0;
  }
  if (reach == text.size() && reach <= kMaxExcerptSize &&
      compiled_.added.typed.empty()) {
    Add(text, Extent::Of(0, reach), out, row_end);
    return reach;
  }
  Excerpts excerpts(compiled_, text);
  AddExcerpts(excerpts, reach, out, row_end);
  if (excerpts.position() == 0) Add(text, Extent::Of(0, 0), out, row_end);
  return excerpts.position();
}

bool Tokenizer::FitsThePasses(std::string_view text) const {
  if (is_all_general_) return false;
  if (options_.preserve_unused_token &&
      text.find('[') != std::string_view::npos) {
    return false;
  }
  // Where a whole text is one word, it must be one run too.
  return options_.split_words || (text.size() == 1 && text[0] > ' ') ||
         std::ranges::none_of(text, IsAsciiBreak);
}

void Tokenizer::AddExcerpts(Excerpts& excerpts, size_t reach, Pieces& out,
                            int64_t& row_end) {
  while (auto excerpt = excerpts.Next(kMaxExcerptSize, reach)) {
    Extent& range = excerpt->range;
    if (range.end - range.begin > kMaxExcerptSize) [[unlikely]] {
      Flush(out);
      general_.AppendRange(excerpts.text(), range, out);
      range.begin = range.end;
    }
    Add(excerpts.text(), range, out, row_end).typed = excerpt->typed;
  }
}

Window::Excerpt& Tokenizer::Add(std::string_view text, Extent range,
                                Pieces& out, int64_t& row_end) {
  const size_t size = range.end - range.begin;
  if (window_.size + size > kMaxExcerptSize ||
      window_.excerpt_count == Window::kMaxExcerpts) [[unlikely]] {
    Flush(out);
  }
  const int32_t place = window_.size;
  const int32_t end_place = place + static_cast<int32_t>(size);
  Window::Excerpt& excerpt = window_.excerpts[window_.excerpt_count++];
  excerpt.text = text;
  excerpt.range = range;
  excerpt.typed.id = kNoId;
  excerpt.row_end = &row_end;
  excerpt.end_place = end_place;
  window_.size = end_place + 1;
  window_.text[end_place] = ' ';
  if (size > 0) std::memcpy(&window_.text[place], &text[range.begin], size);
  return excerpt;
}

void Tokenizer::Flush(Pieces& out) {
  if (window_.excerpt_count == 0) return;
  backend_.run_passes(compiled_, window_);
  Merge(compiled_, window_, general_, out);
  window_.size = 0;
  window_.excerpt_count = 0;
}

}  // namespace bertprep
