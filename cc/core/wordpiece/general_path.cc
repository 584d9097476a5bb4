#include "cc/core/wordpiece/general_path.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>

#include "cc/core/base/utf8.h"
#include "cc/core/wordpiece/split_word.h"
#include "cc/core/wordpiece/tiles.h"

namespace bertprep {
namespace {

// Returns the UTF-8 of a normalized word, with invalid bytes copied from
// `text`.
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

size_t GeneralPath::AppendRange(std::string_view text, Extent range,
                                Edges /*edges*/, Pieces& out,
                                size_t full_size) {
  splitter_.Start(text, range, out.with_unknown_texts);
  AppendWords(text, out, full_size);
  return splitter_.position();
}

// Tokenizes again only those words of the run that the SIMD passes could not
// split, which have the placeholder id kHardId. The run's other words keep the
// pieces that the passes found.
void GeneralPath::AppendHardRun(const Window::Excerpt& excerpt,
                                Window::Cursor& cursor, Pieces& out) {
  const Window::Miss& miss = window_.misses[cursor.miss++];
  uint32_t read = 0;
  for (int32_t i = miss.first; i < miss.first + miss.count; ++i) {
    const Origin origin = Window::PackedExtent::OriginOf(
        window_.piece_extents[i], excerpt.shift() + miss.shift);
    const bool is_hard = window_.piece_ids[i] == Tiles::kHardId;
    if (!is_hard && origin.extent.begin >= read) {
      out.Append(window_.piece_ids[i], origin);
    } else if (model_.added().normalized.empty()) {
      AppendRange(excerpt.text, origin.extent, {}, out, SIZE_MAX);
    } else {
      read = AppendStretches(excerpt, std::max(read, origin.extent.begin),
                             origin.extent.end, out);
    }
  }
  // An added token may have extended into later runs. Finish each such run
  // here, and move the cursor past it.
  for (++cursor.run; cursor.run < excerpt.end_run; ++cursor.run) {
    const uint32_t begin = window_.starts[cursor.run] + excerpt.shift();
    if (begin >= read) break;
    read =
        AppendStretches(excerpt, read, begin + window_.SizeOf(cursor.run), out);
    if (window_.missed_runs[cursor.miss] == cursor.run) ++cursor.miss;
  }
}

bool GeneralPath::AppendAlone(std::string_view run, Pieces& out) {
  const AddedTokens& added = model_.added();
  if (run.size() >
      std::min<size_t>(SplitCache::kMaxRunSize, model_.max_short_word))
    return false;
  // The scan has already normalized a run of ASCII letters and digits.
  if (std::ranges::all_of(run, IsAsciiLetterOrDigit)) {
    if (added.ReachIn(run) == TokenFinder::Reach::kBeyond) return false;
    AppendAsciiWord(run, out);
    return true;
  }
  // The run needs its context if it has 0xFF (perhaps a NUL that the scan
  // replaced), a capital sigma (whose lower case depends on letters beyond
  // punctuation), or an added token that may extend past it.
  if (run.find('\xFF') != std::string_view::npos ||
      run.find("Σ") != std::string_view::npos ||
      added.ReachIn(Normalized(run, options_)) == TokenFinder::Reach::kBeyond) {
    return false;
  }
  AppendRange(run, Extent::Of(0, run.size()), {}, out, SIZE_MAX);
  return true;
}

void GeneralPath::AppendAsciiWord(std::string_view word, Pieces& out) {
  const auto split = [&](size_t first, size_t last) {
    std::array<Symbol, SplitCache::kMaxRunSize + 1> symbols;
    std::array<Origin, SplitCache::kMaxRunSize> origins;
    const size_t size = last - first;
    for (size_t i = 0; i < size; ++i)
      symbols[i] = model_.alphabet.SymbolOf(word[first + i]);
    const size_t count = SplitWord(
        model_, {symbols.data(), size}, out.ids.Room(size),
        [&](size_t i, size_t begin, size_t end) {
          origins[i] = {Extent::Of(first + begin, first + end), i == 0};
        });
    out.ids.Commit(count);
    if (out.with_origins) out.origins.Extend({origins.data(), count});
  };
  size_t pos = 0;
  TokenFinder::Cursor cursor;
  while (const auto token = model_.added().normalized.Next(word, cursor)) {
    split(pos, token->begin);
    out.Append(token->id, {Extent::Of(token->begin, token->end), true});
    pos = token->end;
  }
  split(pos, word.size());
}

// Tokenizes from `pos` to at least `end`, and further while an added token
// might span the boundary. Returns the offset at which it stopped.
uint32_t GeneralPath::AppendStretches(const Window::Excerpt& excerpt,
                                      uint32_t pos, uint32_t end, Pieces& out) {
  while (pos < end) {
    splitter_.Start(excerpt.text, {pos, excerpt.range.end},
                    /*whole_words=*/false, /*one_stretch=*/true);
    AppendWords(excerpt.text, out, SIZE_MAX);
    pos = splitter_.position();
  }
  return pos;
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
  // Extents are first written as character indexes in the word. The loop below
  // converts them to byte offsets.
  if (word.too_long) {
    out.Append(options_.unk_id, {Extent::Of(0, size), true});
  } else {
    symbols_.resize(size + 1);
    for (size_t i = 0; i < size; ++i) {
      symbols_[i] = model_.alphabet.SymbolOf(word.chars[i].code);
    }
    Origin* const origins = out.with_origins ? out.origins.Room(size) : nullptr;
    const size_t count =
        SplitWord(model_, {symbols_.data(), size}, out.ids.Room(size),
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
