#include "cc/core/wordpiece/char_table.h"

#include <algorithm>
#include <string_view>

#include "cc/core/base/limits.h"
#include "cc/core/base/utf8.h"
#include "cc/core/text/unicode.h"
#include "cc/core/text/word_role.h"

namespace bertprep {
namespace {

static_assert(std::max<size_t>(kMaxVocabTokens, unicode::kCodeCount) <=
                  INT32_MAX >> tile::kKindBits,
              "a tile keeps an id or a symbol beside its kind");

int32_t LetterTile(const Char& c, const Alphabet& alphabet) {
  return tile::Of(tile::kLetter,
                  static_cast<int32_t>(alphabet.SymbolOf(c.code)));
}

}  // namespace

CharTable::CharTable(const Vocab& vocab, const AddedTokens& added,
                     const Alphabet& alphabet, const Trie& trie)
    : tiles_(kSize, tile::Of(tile::kComplex)) {
  const VocabOptions& options = vocab.options();
  Normalizer normalizer(options);
  tiles_[0] = tile::Of(tile::kRunEnd);
  for (char32_t code = 1; code < kSize; ++code) {
    if (unicode::IsSurrogate(code)) continue;
    if (options.clean_text &&
        PropertiesOf(code, options).kind == unicode::Kind::kDeleted) {
      tiles_[code] = tile::Of(tile::kDeleted);
      continue;
    }
    // Two characters are left to the full Normalizer (kComplex): U+FFFD may
    // stand for an invalid byte, and the lower case of a capital sigma depends
    // on its neighbours.
    if (code == utf8::kReplacement ||
        (options.lower_case && code == Normalizer::kCapitalSigma)) {
      continue;
    }
    char bytes[4];
    const std::string_view text(bytes, utf8::Encode(code, bytes));
    Extent range = Extent::Of(0, text.size());
    const std::span<const Char> chars = normalizer.TakeCluster(text, range);
    const bool is_sought = std::ranges::any_of(chars, [&](const Char& c) {
      return added.MayConcern(c.code, RoleOf(c.code, options));
    });
    if (!is_sought && chars.size() <= text.size()) {
      tiles_[code] = TileFor(chars, options, alphabet, trie);
    }
  }
  expansions_.shrink_to_fit();
}

int32_t CharTable::TileFor(std::span<const Char> normalized,
                           const VocabOptions& options,
                           const Alphabet& alphabet, const Trie& trie) {
  if (normalized.empty()) {
    return tile::Of(options.huggingface_rules ? tile::kDeleted : tile::kAccent);
  }

  const char32_t first = normalized.front().code;
  const WordRole role = RoleOf(first, options);
  if (normalized.size() == 1 && role == WordRole::kSpace) {
    return tile::Of(tile::kSpace);
  }
  if (normalized.size() == 1 && role == WordRole::kAlone) {
    const Symbol word[] = {alphabet.SymbolOf(first), kNoSymbol};
    const int32_t id = trie.Longest(word, /*inside_word=*/false).id;
    return tile::Of(tile::kAlone, id != kNoId ? id : options.unk_id);
  }

  // A simple letter is neither a combining mark, which NFD may reorder, nor an
  // ideograph, whose extent must not grow over a stripped accent.
  const auto is_simple_letter = [&](const Char& c) {
    const unicode::Properties& properties = PropertiesOf(c.code, options);
    return RoleOf(c.code, options) == WordRole::kLetter &&
           (!options.strip_accents ||
            (properties.combining_class == 0 &&
             properties.kind == unicode::Kind::kLetter));
  };
  if (!std::ranges::all_of(normalized, is_simple_letter)) {
    return tile::Of(tile::kComplex);
  }
  if (normalized.size() == 1) return LetterTile(normalized.front(), alphabet);
  Letters& letters = expansions_.emplace_back();
  for (const Char& c : normalized) {
    letters.tiles[letters.size++] = LetterTile(c, alphabet);
  }
  return tile::Of(tile::kLetters, static_cast<int32_t>(expansions_.size() - 1));
}

size_t CharTable::MemoryBytes() const {
  return std::span(tiles_).size_bytes() + std::span(expansions_).size_bytes();
}

}  // namespace bertprep
