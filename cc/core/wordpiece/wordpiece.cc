#include "cc/core/wordpiece/wordpiece.h"

#include <algorithm>
#include <string>
#include <vector>

#include "cc/core/base/bytes.h"
#include "cc/core/base/utf8.h"
#include "cc/core/passes/fresh_runs.h"
#include "cc/core/wordpiece/general_path.h"
#include "cc/core/wordpiece/tiles.h"

namespace bertprep {
namespace {

// Whether `c` is a byte at which the scan might end a word: ASCII from tab to
// '~', other than a letter or digit.
bool IsAsciiBreak(char c) {
  return c >= '\t' && c <= '~' && !IsAsciiLetterOrDigit(c);
}

}  // namespace

WordPiece::WordPiece(const Vocab& vocab, const AddedTokens& added)
    : Model(vocab, added,
            {.cuts = Cuts::kAroundMarks,
             .folds_case = vocab.options().lower_case}),
      max_short_word(
          std::min({kMaxShortWord, vocab.options().max_chars_per_word,
                    vocab.options().max_bytes_per_word / 4})),
      max_walked_word(
          vocab.options().split_unknown_characters
              ? 0
              : std::min(max_short_word, vocab.options().max_chars_per_token)),
      alphabet(vocab),
      trie(vocab, alphabet),
      chars(vocab, added, alphabet, trie),
      heads(added, alphabet) {
  const size_t longest = std::min({WordTable::kMaxWordSize, max_short_word,
                                   vocab.options().max_chars_per_token});
  std::vector<WordTable::WholeWord> entries;
  entries.reserve(vocab.model_size());
  for (int32_t id = 0; id < vocab.model_size(); ++id) {
    const std::string_view token = vocab.token(id);
    if (!token.empty() && token.size() <= longest && !vocab.ContinuesWord(id) &&
        StandsForItself(token))
      entries.push_back({token, id});
  }
  SetWords(WordTable(entries));
}

// Whether `token` is allowed in the word table: between spaces it is one word,
// normalization leaves it unchanged, and no added token begins in it.
bool WordPiece::StandsForItself(std::string_view token) const {
  const auto is_printable = [](char c) { return c > ' ' && c <= '~'; };
  if (added().ReachIn(token) != TokenFinder::Reach::kNone) return false;
  if (std::ranges::all_of(token, is_printable)) return true;
  for (size_t pos = 0; pos < token.size();) {
    const utf8::Decoded c = utf8::Decode(token, pos);
    const auto symbol = static_cast<int32_t>(alphabet.SymbolOf(c.code));
    if (!c.valid() || chars[c.code] != tile::Of(tile::kLetter, symbol)) {
      return false;
    }
    pos += c.size;
  }
  return true;
}

Model::Fit WordPiece::FitFor(const Pieces& out) const {
  const VocabOptions& options = vocab().options();
  if (options.keep_whitespace || options.decompose || options.compose ||
      max_short_word == 0 || out.with_unknown_texts ||
      added().LooksBack(out.with_origins)) {
    return Fit::kNone;
  }
  return options.preserve_unused_token || !options.split_words ? Fit::kSome
                                                               : Fit::kAll;
}

bool WordPiece::Fits(std::string_view text) const {
  const VocabOptions& options = vocab().options();
  if (options.preserve_unused_token &&
      text.find('[') != std::string_view::npos) {
    return false;
  }
  // Without `split_words` the whole text is one word, so the passes can take it
  // only if the scan does not cut it.
  return options.split_words || (text.size() == 1 && text[0] > ' ') ||
         std::ranges::none_of(text, IsAsciiBreak);
}

bool WordPiece::MayCut(std::string_view text, size_t begin, size_t pos) const {
  return chars.EndsWord(utf8::Decode(text, pos).code) &&
         NoTokenCrosses(text, begin, pos);
}

// Whether no normalized added token can span `pos`, whatever text precedes it.
// MarkedText ends its search at the same positions.
bool WordPiece::NoTokenCrosses(std::string_view text, size_t begin,
                               size_t pos) const {
  if (added().normalized.empty()) return true;
  const VocabOptions& options = vocab().options();
  const utf8::Decoded last = utf8::DecodeBefore(text, pos);
  if (last.size > pos - begin ||
      (last.code > '~' && tile::KindOf(chars[last.code]) == tile::kComplex)) {
    return false;
  }
  const std::string after =
      Normalized(text.substr(pos, utf8::Decode(text, pos).size), options);
  if (!after.starts_with(' ')) return false;
  const std::string before =
      Normalized(text.substr(pos - last.size, last.size), options);
  return !before.empty() && added().EndsStretch(before.back());
}

void WordPiece::SplitFresh(const Backend& backend, Window& window) const {
  backend.split_wordpiece(*this, window);
  if (added().normalized.empty() || !Tiles::OfThisThread().has_hard_word)
    return;
  // An added token may send a common word to the slow path every time. If no
  // token can extend past the run, the run needs no context, so it is split
  // here and can be cached.
  FreshRuns runs(backend, window);
  GeneralPath general(*this, window);
  Pieces pieces{.with_origins = window.with_origins};
  for (int32_t i = 0; i < runs.size(); ++i) {
    if (runs.IsSettled(i)) continue;
    pieces.Truncate(0);
    if (general.AppendAlone(runs[i], pieces)) runs.Settle(i, pieces);
  }
}

std::unique_ptr<SlowPath> WordPiece::NewSlowPath(Window& window) const {
  return std::make_unique<GeneralPath>(*this, window);
}

size_t WordPiece::MemoryBytes() const {
  return alphabet.MemoryBytes() + trie.MemoryBytes() + chars.MemoryBytes() +
         heads.MemoryBytes();
}

}  // namespace bertprep
