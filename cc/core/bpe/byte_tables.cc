#include "cc/core/bpe/byte_tables.h"

#include <algorithm>
#include <span>

#include "cc/core/base/utf8.h"
#include "cc/core/bpe/symbols.h"
#include "cc/core/text/character_class.h"
#include "cc/core/text/unicode.h"

namespace bertprep {

ByteTables::ByteTables(const Vocab& vocab, const BpeRules& rules,
                       const MergeTable& table, const Steps& steps)
    : keys(1 << 16, Symbols::kWordEnd),
      traits(unicode::kTableSize + 3),
      trims(vocab.model_size()),
      steps_(steps) {
  // A vocabulary may lack only bytes that valid UTF-8 never has. Words with
  // those bytes are tokenized without these tables, so any id will do for them.
  for (int byte = 0; byte < 256; ++byte)
    ids[byte] = std::max(rules.IdOfByte(byte), 0);
  ids[0] = Symbols::kRunEnd;
  for (int first = 1; first < 256; ++first) {
    for (int second = 1; second < 256; ++second) {
      const bool may_join = table.MayJoin(ids[first], ids[second]);
      keys[second << 8 | first] =
          may_join ? static_cast<int32_t>(
                         table.view().RankOf(ids[first], ids[second])
                         << Symbols::kPositionBits)
                   : Symbols::kNoMerge | Symbols::kCut;
    }
  }
  for (char32_t code = 0; code < unicode::kTableSize; ++code)
    traits[code] = TraitsOf(code);
  traits[0] = kRunEnd;
  for (int32_t id = 0; id < vocab.model_size(); ++id) {
    const auto [leading, trailing] = rules.SpacesOf(id);
    const bool is_all_spaces = size_t{2} * leading == vocab.token(id).size();
    trims[id] = static_cast<int32_t>(
        leading -
        (is_all_spaces ? 0 : trailing << Window::PackedExtent::kEndShift));
  }
}

int32_t ByteTables::TraitsOf(char32_t code) const {
  const auto plain =
      unicode::IsSurrogate(code) ? std::nullopt : steps_.PlainOf(code);
  if (!plain || plain->code != code) return kHard;
  return static_cast<int32_t>(unicode::ClassOf(code)) |
         (code == ' ' ? kSpaceByte : 0) | (plain->leads != 0 ? kLeads : 0) |
         (plain->follows != 0 ? kFollows : 0);
}

int32_t ByteTables::TraitsAfter(std::string_view before,
                                std::string_view bytes) const {
  const utf8::Decoded c = utf8::Decode(bytes, 0);
  if (!c.valid() || c.size != bytes.size()) return kHard;
  const int32_t found = TraitsOf(c.code);
  // The vector code cannot see the kLeads flag of a character beyond its table,
  // so it would miss a reordering with the next character.
  if (c.code >= unicode::kTableSize && (found & kLeads) != 0) return kHard;
  if ((found & kFollows) == 0 || before.empty()) return found;
  const char32_t last_code = utf8::DecodeBefore(before, before.size()).code;
  if ((TraitsOf(last_code) & kLeads) == 0) return found;
  const unicode::Properties& last = unicode::HuggingFacePropertiesOf(last_code);
  const unicode::Properties& next = unicode::HuggingFacePropertiesOf(c.code);
  const bool are_in_order = !last.Has(unicode::kDecomposes) &&
                            !next.Has(unicode::kDecomposes) &&
                            last.combining_class <= next.combining_class;
  return are_in_order ? found : kHard;
}

size_t ByteTables::MemoryBytes() const {
  return std::span(keys).size_bytes() + traits.size() +
         std::span(trims).size_bytes();
}

}  // namespace bertprep
