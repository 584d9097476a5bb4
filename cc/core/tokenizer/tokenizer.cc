#include "cc/core/tokenizer/tokenizer.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "cc/core/base/bytes.h"
#include "cc/core/base/error.h"
#include "cc/core/base/pages.h"
#include "cc/core/base/utf8.h"
#include "cc/core/text/normalizer.h"

namespace bertprep {
namespace {

// Two bytes of the window are kept for an excerpt's prefix space and separator.
constexpr size_t kMaxExcerptSize = Window::kCapacity - 2;
constexpr size_t kTextsAhead = 4;

// Returns the offset of the first whole character from `pos` on that is not
// white space.
size_t SkipWhiteSpace(std::string_view text, size_t pos) {
  while (pos < text.size() && utf8::IsContinuation(text[pos])) ++pos;
  return unicode::AfterWhiteSpace(text, pos);
}

}  // namespace

Tokenizer::Tokenizer(const CompiledVocab& compiled, const Backend& backend)
    : model_(*compiled.model),
      options_(compiled.vocab.options()),
      backend_(backend),
      window_(Window::OfThisThread()),
      slow_(model_.NewSlowPath(window_)),
      separator_(model_.rules().separator()),
      adds_prefix_(options_.byte_level && options_.prefix_space) {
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
  const size_t likely = LikelyCount(bytes);
  MapPages(out.ids.Room(likely), likely * sizeof(int32_t));
  if (out.with_origins) out.origins.Room(likely);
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
    if (const size_t ahead = i + kTextsAhead; ahead < texts.size()) {
      // The search for a cut reads the end of a prefix first.
      const std::string_view prefix = texts[ahead].substr(0, reaches[ahead]);
      Prefetch(prefix);
      Prefetch(prefix.substr(prefix.size() / 2));
    }
    reaches[i] = AddText(texts[i], std::min(reaches[i], texts[i].size()), out,
                         row_splits[i + 1]);
  }
  Flush(out);
}

size_t Tokenizer::Tokenize(std::string_view text, Pieces& out, size_t limit) {
  // The bytes to read for each wanted piece: a little more than English needs.
  constexpr size_t kBytesAPiece = 6;
  CheckTextSize(text.size());
  Begin(out);
  if (!FitsThePasses(text)) return TokenizeSlowly(text, out, limit);
  const size_t full_size = out.size() + limit;
  Excerpts excerpts(model_, text);
  int64_t row_end = 0;
  for (size_t reach = 0; reach < text.size() && out.size() < full_size;) {
    reach = std::min(text.size(), 2 * reach + kBytesAPiece * (limit + 4));
    AddExcerpts(excerpts, reach, out, row_end);
    Flush(out);
    // No cut nearby is certain to leave the tokens unchanged, and only the slow
    // path can stop early without such a cut.
    if (excerpts.position() + kMaxExcerptSize < reach) [[unlikely]] {
      out.Truncate(full_size - limit);
      return TokenizeSlowly(text, out, limit);
    }
  }
  out.Truncate(full_size);
  return excerpts.position();
}

bool Tokenizer::Decides(std::string_view start, size_t limit) {
  Pieces pieces{.with_origins = true};
  const size_t read = Tokenize(start, pieces, limit);
  return SkipWhiteSpace(start, read) + kMaxAddedTokenBytes < start.size() &&
         Normalizer::StopsSigma(start.substr(read));
}

// Resets the window, in which an exception may have left excerpts.
void Tokenizer::Begin(const Pieces& out) {
  window_.size = 0;
  window_.excerpt_count = 0;
  window_.with_origins = out.with_origins;
  window_.adds_prefix = adds_prefix_;
  window_.cache.Serve(2 * model_.serial() + uint64_t{adds_prefix_},
                      model_.rules().cache_bits,
                      model_.vocab().size() > UINT16_MAX);
  fit_ = model_.FitFor(out);
  marks_starts_ = adds_prefix_ || model_.rules().has_hard_starts;
}

// NOLINTBEGIN(misc-no-recursion): a Flush adds its texts again only once.

// Adds up to `reach` bytes of `text` to the window, and returns how many it
// took. The next Flush sets `row_end`.
size_t Tokenizer::AddText(std::string_view text, size_t reach, Pieces& out,
                          int64_t& row_end) {
  if (!FitsThePasses(text)) [[unlikely]] {
    Flush(out);
    const bool takes_all = reach == text.size();
    if (takes_all) TokenizeSlowly(text, out, kNoLimit);
    row_end = static_cast<int64_t>(out.size());
    return takes_all ? text.size() : 0;
  }
  const bool is_whole = reach == text.size() && reach <= kMaxExcerptSize;
  if (is_whole && !HasRoomFor(reach)) [[unlikely]] {
    Flush(out);
  }
  if (is_whole && !meets_typed_tokens_) {
    Add(text, Extent::Of(0, reach), {}, out, row_end).is_searched = false;
    return reach;
  }
  Excerpts excerpts(model_, text);
  AddExcerpts(excerpts, reach, out, row_end);
  if (excerpts.position() == 0) Add(text, Extent::Of(0, 0), {}, out, row_end);
  return excerpts.position();
}

size_t Tokenizer::TokenizeSlowly(std::string_view text, Pieces& out,
                                 size_t limit) {
  // The bytes to search for each wanted piece: more than most text needs.
  constexpr size_t kBytesAPiece = 16;
  const size_t full_size = out.size() + limit;
  const TokenFinder& typed = model_.added().typed;
  TokenFinder::Cursor cursor;
  // Search the raw text for added tokens only as far as `limit` pieces are
  // likely to reach, plus any white space that a token may strip.
  size_t reach = typed.empty() ? text.size() : kBytesAPiece * limit;
  size_t read = 0;
  for (size_t pos = 0; out.size() < full_size;) {
    const size_t horizon = std::min(text.size(), pos + reach);
    const auto token =
        typed.Next(text, cursor, SkipWhiteSpace(text, horizon) + 1);
    const size_t end = token ? std::max(pos, token->begin) : horizon;
    const size_t size_before = out.size();
    read = slow_->AppendRange(text, Extent::Of(pos, end), {}, out, full_size);
    if (token) {
      out.Append(token->id, {ExtentOf(*token, text, options_), true});
      read = pos = token->end;
    } else if (read < horizon || horizon == text.size()) {
      break;
    } else {
      // The range's end (`horizon`) might have cut a word in two, so retry with
      // a longer range.
      out.Truncate(size_before);
      reach *= 4;
    }
  }
  out.Truncate(full_size);
  return read;
}

void Tokenizer::AddExcerpts(Excerpts& excerpts, size_t reach, Pieces& out,
                            int64_t& row_end) {
  while (auto excerpt = excerpts.Next(kMaxExcerptSize, reach)) {
    Extent& range = excerpt->range;
    if (range.end - range.begin > kMaxExcerptSize) [[unlikely]] {
      Flush(out);
      slow_->AppendRange(excerpts.text(), range, excerpt->edges, out, SIZE_MAX);
      range.begin = range.end;
    }
    Add(excerpts.text(), range, excerpt->edges, out, row_end).typed =
        excerpt->typed;
  }
}

Window::Excerpt& Tokenizer::Add(std::string_view text, Extent range,
                                Edges edges, Pieces& out, int64_t& row_end) {
  const size_t size = range.end - range.begin;
  if (!HasRoomFor(size)) [[unlikely]] {
    Flush(out);
  }
  Window::Excerpt& excerpt = window_.excerpts[window_.excerpt_count++];
  excerpt.text = text;
  excerpt.range = range;
  excerpt.typed.id = kNoId;
  excerpt.edges = edges;
  excerpt.is_searched = true;
  excerpt.has_prefix = excerpt.is_start_hard = false;
  excerpt.row_end = &row_end;
  if (marks_starts_ && edges.starts && size > 0) MarkStart(excerpt);
  const int32_t place = window_.size;
  const int32_t end_offset = excerpt.end_offset =
      place + static_cast<int32_t>(size);
  window_.size = end_offset + 1;
  window_.text[end_offset] = separator_;
  if (size > 0) std::memcpy(&window_.text[place], &text[range.begin], size);
  return excerpt;
}

// Prepares an excerpt that starts a text or follows an added token, before it
// is copied to the window: notes whether its first word needs the slow path,
// and adds any prefix space.
void Tokenizer::MarkStart(Window::Excerpt& excerpt) {
  const size_t begin = excerpt.range.begin;
  excerpt.is_start_hard =
      model_.IsStartHard(excerpt.text, begin, window_.with_origins);
  excerpt.has_prefix = adds_prefix_ && excerpt.text[begin] != ' ';
  if (excerpt.has_prefix) window_.text[window_.size++] = ' ';
}

bool Tokenizer::HasRoomFor(size_t size) const {
  return window_.size + size <= kMaxExcerptSize &&
         window_.excerpt_count < Window::kMaxExcerpts;
}

// Empties the window and adds its texts again, now searching for added tokens.
void Tokenizer::AddAgainWithSearch(Pieces& out) {
  meets_typed_tokens_ = true;
  const std::vector excerpts(window_.excerpts.data(),
                             window_.excerpts.data() + window_.excerpt_count);
  window_.size = 0;
  window_.excerpt_count = 0;
  for (const Window::Excerpt& each : excerpts) {
    if (each.is_searched) {
      Add(each.text, each.range, each.edges, out, *each.row_end).typed =
          each.typed;
    } else {
      AddText(each.text, each.text.size(), out, *each.row_end);
    }
  }
}

void Tokenizer::Flush(Pieces& out) {
  if (window_.excerpt_count == 0) return;
  if (!meets_typed_tokens_ &&
      model_.added().typed.OccursIn(
          {window_.text.data(), static_cast<size_t>(window_.size)}))
      [[unlikely]] {
    AddAgainWithSearch(out);
  }
  backend_.settle_known(model_, window_);
  if (window_.fresh_count > 0) {
    model_.SplitFresh(backend_, window_);
    backend_.remember(window_);
  }
  backend_.merge(model_, window_, *slow_, out);
  window_.size = 0;
  window_.excerpt_count = 0;
}

// NOLINTEND(misc-no-recursion)

}  // namespace bertprep
