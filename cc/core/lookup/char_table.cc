#include "cc/core/lookup/char_table.h"

#include <algorithm>
#include <string_view>

#include "cc/core/base/limits.h"
#include "cc/core/base/utf8.h"
#include "cc/core/words/unicode.h"
#include "cc/core/words/word_role.h"

namespace bertprep {

static_assert(kMaxVocabTokens <= 1 << 23 && unicode::kCodeCount <= 1 << 23,
              "an entry keeps ids and symbols in 24 signed bits");

CharTable::CharTable(const Vocab& vocab, const AddedTokens& added,
                     const Alphabet& alphabet, const Trie& trie) {
  const VocabOptions& options = vocab.options();
  Normalizer normalizer(options);
  entries_.reserve(kSize);
  for (char32_t code = 0; code < kSize; ++code) {
    if (options.clean_text &&
        PropertiesOf(code, options).kind == unicode::Kind::kDeleted) {
      entries_.emplace_back(Action::kDeleted);
    } else if (code ==
                   utf8::kReplacement ||  // Or a bad byte: the code cannot say.
               (options.lower_case && code == Normalizer::kCapitalSigma)) {
      entries_.emplace_back(Action::kComplex);
    } else {
      char bytes[4];
      const std::string_view text(bytes, utf8::Encode(code, bytes));
      Extent range = Extent::Of(0, text.size());
      const std::span<const Char> chars = normalizer.TakeCluster(text, range);
      const bool is_sought = std::ranges::any_of(chars, [&](const Char& c) {
        return added.MayConcern(c.code, RoleOf(c.code, options));
      });
      entries_.push_back(is_sought ? Entry(Action::kComplex)
                                   : EntryFor(chars, options, alphabet, trie));
    }
  }
  expansions_.shrink_to_fit();
}

CharTable::Entry CharTable::EntryFor(std::span<const Char> normalized,
                                     const VocabOptions& options,
                                     const Alphabet& alphabet,
                                     const Trie& trie) {
  if (normalized.empty()) {
    return Entry(options.huggingface_rules ? Action::kDeleted
                                           : Action::kAccent);
  }

  const char32_t first = normalized.front().code;
  const WordRole role = RoleOf(first, options);
  if (normalized.size() == 1 && role == WordRole::kSpace) {
    return Entry(Action::kSpace);
  }
  if (normalized.size() == 1 && role == WordRole::kAlone) {
    const Symbol word[] = {alphabet.SymbolOf(first), kNoSymbol};
    const int32_t id = trie.Longest(word, /*inside_word=*/false).id;
    return Entry(Action::kAlone, id != kNoId ? id : options.unk_id);
  }

  // NFD may move a mark, and an ideograph's extent takes in no accent.
  const auto is_simple_letter = [&](const Char& c) {
    const unicode::Properties& properties = PropertiesOf(c.code, options);
    return RoleOf(c.code, options) == WordRole::kLetter &&
           (!options.strip_accents ||
            (properties.combining_class == 0 &&
             properties.kind == unicode::Kind::kLetter));
  };
  if (normalized.size() > kMaxExpansion ||
      !std::ranges::all_of(normalized, is_simple_letter)) {
    return Entry(Action::kComplex);
  }
  if (normalized.size() == 1) {
    return Entry(Action::kLetter,
                 static_cast<int32_t>(alphabet.SymbolOf(first)));
  }
  Letters& letters = expansions_.emplace_back();
  for (const Char& c : normalized) {
    letters.symbols[letters.size++] = alphabet.SymbolOf(c.code);
  }
  return Entry(Action::kLetters, static_cast<int32_t>(expansions_.size() - 1));
}

size_t CharTable::MemoryBytes() const {
  return std::span(entries_).size_bytes() + std::span(expansions_).size_bytes();
}

}  // namespace bertprep
