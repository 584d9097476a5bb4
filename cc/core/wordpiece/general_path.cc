#include "cc/core/tokenizer/general_path.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>

#include "cc/core/base/utf8.h"
#include "cc/core/lookup/wordpiece.h"

namespace bertprep {
namespace {

constexpr size_t kBytesAPiece = 16;  // More than most text needs.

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

size_t GeneralPath::Tokenize(std::string_view text, Pieces& out, size_t limit) {
  const size_t full_size = out.size() + limit;
  const TokenFinder& typed = compiled_.added.typed;
  TokenFinder::Cursor cursor;
  // Typed tokens are sought only as far as the pieces are likely to reach.
  size_t reach = typed.empty() ? text.size() : kBytesAPiece * limit;
  size_t read = 0;
  for (size_t pos = 0; out.size() < full_size;) {
    const size_t horizon = std::min(text.size(), pos + reach);
    const auto token = typed.Next(text, cursor, horizon);
    const size_t end = token ? std::max(pos, token->begin) : horizon;
    const size_t size_before = out.size();
    splitter_.Start(text, Extent::Of(pos, end), out.with_unknown_texts);
    AppendWords(text, out, full_size);
    read = splitter_.position();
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

void GeneralPath::AppendRange(std::string_view text, Extent range,
                              Pieces& out) {
  splitter_.Start(text, range);
  AppendWords(text, out, SIZE_MAX);
}

size_t GeneralPath::AppendStretch(std::string_view text, Extent range,
                                  Pieces& out) {
  splitter_.Start(text, range, /*whole_words=*/false, /*one_stretch=*/true);
  AppendWords(text, out, SIZE_MAX);
  return splitter_.position();
}

void GeneralPath::AppendAsciiWord(std::string_view word, Buffer<int32_t>& ids) {
  const auto split = [&](std::string_view letters) {
    std::array<Symbol, CompiledVocab::kMaxShortWord + 1> symbols;
    std::ranges::transform(letters, symbols.begin(), [&](char letter) {
      return compiled_.alphabet.SymbolOf(letter);
    });
    ids.Commit(SplitWord(compiled_, {symbols.data(), letters.size()},
                         ids.Room(letters.size()),
                         [](size_t, size_t, size_t) {}));
  };
  size_t pos = 0;
  TokenFinder::Cursor cursor;
  while (const auto token = compiled_.added.normalized.Next(word, cursor)) {
    split(word.substr(pos, token->begin - pos));
    ids.Append(token->id);
    pos = token->end;
  }
  split(word.substr(pos));
}

void GeneralPath::AppendWords(std::string_view text, Pieces& out,
                              size_t full_size) {
  while (out.size() < full_size) {
    const Word* const word = splitter_.Next();
    if (word == nullptr) break;
    if (word->added_id == kNoId) {
      AppendWord(text, *word, out);
    } else {
      out.Append(word->added_id, {word->extent, true});
    }
  }
}

void GeneralPath::AppendWord(std::string_view text, const Word& word,
                             Pieces& out) {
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
      out.unknown_texts.push_back(Spelling(text, chars));
    }
  }
}

}  // namespace bertprep
