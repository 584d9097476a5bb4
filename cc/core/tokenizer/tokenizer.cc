#include "cc/core/tokenizer/tokenizer.h"

#include <algorithm>
#include <string>

#include "cc/core/base/error.h"
#include "cc/core/base/utf8.h"
#include "cc/core/lookup/wordpiece.h"
#include "cc/core/tokenizer/word_block.h"

namespace bertprep {
namespace {

using Action = CharTable::Action;

constexpr size_t kBytesAPiece = 16;  // More than most text needs.

bool EndsWord(Action action) {
  return action == Action::kSpace || action == Action::kAlone;
}

std::string Spelling(std::string_view text, std::span<const Char> chars) {
  std::string spelling;
  for (const auto& [code, extent] : chars) {
    if (code == utf8::kNoCharacter) {
      spelling += text.substr(extent.begin, extent.end - extent.begin);
    } else {
      utf8::Append(code, spelling);
    }
  }
  return spelling;
}

}  // namespace

Tokenizer::Tokenizer(const CompiledVocab& compiled, const Backend& backend)
    : compiled_(compiled),
      options_(compiled.vocab.options()),
      take_ascii_words_(backend.take_ascii_words),
      always_general_(options_.keep_whitespace || options_.decompose ||
                      options_.compose || compiled.max_short_word == 0),
      splitter_(options_, compiled.added) {
  if (options_.ids_only) {
    Refuse("a vocabulary from Vocab.of_ids cannot tokenize text; pass the ids ",
           "that its own tokenizer gives.");
  }
}

size_t Tokenizer::Tokenize(std::string_view text, Pieces& out, size_t limit) {
  CheckTextSize(text.size());
  const size_t full_size = out.size() + limit;
  const TokenFinder& typed = compiled_.added.typed;
  TokenFinder::Cursor cursor;
  // Typed tokens are sought only as far as the pieces are likely to reach.
  size_t reach = typed.empty() ? text.size() : kBytesAPiece * limit;
  size_t read = 0;
  for (size_t pos = 0; out.size() < full_size;) {
    const size_t horizon = std::min(text.size(), pos + reach);
    const auto token =
        typed.empty() ? std::nullopt : typed.Next(text, cursor, horizon);
    const TextJob job{compiled_, text,
                      token ? std::max(pos, token->begin) : horizon, out,
                      full_size};
    const size_t size_before = out.size();
    read = TakeAll(job, pos);
    if (token) {
      out.Append(token->id, {ExtentOf(*token, text, options_), true});
      read = pos = token->end;
    } else if (read < horizon || horizon == text.size()) {
      break;
    } else {  // The horizon may have cut a word.
      out.Truncate(size_before);
      reach *= 4;
    }
  }
  out.Truncate(full_size);
  return read;
}

bool Tokenizer::Decides(std::string_view start, size_t limit) {
  Pieces pieces{.with_origins = true};
  const size_t read = Tokenize(start, pieces, limit);
  return read + kMaxAddedTokenBytes < start.size() &&
         Normalizer::StopsSigma(start.substr(read));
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
  row_splits[0] = static_cast<int64_t>(out.size());
  for (size_t i = 0; i < texts.size(); ++i) {
    if (i + 2 < texts.size()) Prefetch(texts[i + 2]);
    Tokenize(texts[i], out);
    row_splits[i + 1] = static_cast<int64_t>(out.size());
  }
}

size_t Tokenizer::TakeAll(const TextJob& job, size_t pos) {
  const std::string_view rest = job.text.substr(pos, job.end - pos);
  if (always_general_ || job.out.with_unknown_texts ||
      compiled_.added.LooksBack(job.out.with_origins) ||
      (options_.preserve_unused_token &&
       rest.find('[') != std::string_view::npos)) {
    return SplitAndAppend(job, Extent::Of(pos, job.end));
  }
  while (job.WantsMore(pos)) {
    if (options_.split_words) pos = take_ascii_words_(job, pos);
    if (!job.WantsMore(pos)) break;
    const BlockEnd end = TakeBlock(job, pos);
    pos = end.is_stuck && job.WantsMore(end.pos) ? TakeGeneral(job, end.pos)
                                                 : end.pos;
  }
  return pos;
}

// Takes everything up to the next character that surely ends a word, and that
// no added token crosses.
size_t Tokenizer::TakeGeneral(const TextJob& job, size_t pos) {
  if (!compiled_.added.normalized.empty()) {
    return SplitAndAppend(job, Extent::Of(pos, job.end), /*one_stretch=*/true);
  }
  size_t end = pos;
  while (end < job.end) {
    const auto [code, size] = utf8::Decode(job.text, end);
    if (EndsWord(compiled_.chars[code].action())) break;
    end += size;
  }
  SplitAndAppend(job, Extent::Of(pos, end));
  return end;
}

size_t Tokenizer::SplitAndAppend(const TextJob& job, Extent range,
                                 bool one_stretch) {
  splitter_.Start(job.text, range, job.out.with_unknown_texts, one_stretch);
  while (job.out.size() < job.full_size) {
    const Word* const word = splitter_.Next();
    if (word == nullptr) break;
    if (word->added_id == kNoId) {
      AppendWord(job, *word);
    } else {
      job.out.Append(word->added_id, {word->extent, true});
    }
  }
  return splitter_.position();
}

void Tokenizer::AppendWord(const TextJob& job, const Word& word) {
  Pieces& out = job.out;
  const size_t first = out.size();
  const size_t size = word.chars.size();
  // Extents count the word's characters at first, and become bytes below.
  if (word.too_long) {
    out.Append(options_.unk_id, {Extent::Of(0, size), true});
  } else {
    symbols_.resize(size + 1);
    for (size_t i = 0; i < size; ++i) {
      symbols_[i] = compiled_.alphabet.SymbolOf(word.chars[i].code);
    }
    Origin* const origins = out.with_origins ? out.origins.Room(size) : nullptr;
    const size_t count =
        SplitWord(compiled_, {symbols_.data(), size}, out.ids.Room(size),
                  [&](size_t i, size_t begin, size_t end) {
                    if (origins != nullptr)
                      origins[i] = {Extent::Of(begin, end), i == 0};
                  });
    out.ids.Commit(count);
    if (origins != nullptr) out.origins.Commit(count);
  }
  for (size_t i = first; i < out.origins.size(); ++i) {
    Extent& extent = out.origins.span()[i].extent;
    const auto chars =
        std::span(word.chars).first(extent.end).subspan(extent.begin);
    extent = word.too_long
                 ? word.extent
                 : Extent{chars.front().extent.begin, chars.back().extent.end};
    if (out.with_unknown_texts && out.ids.span()[i] == kNoId) {
      out.unknown_texts.push_back(Spelling(job.text, chars));
    }
  }
}

}  // namespace bertprep
