#include "cc/core/unigram/piece_table.h"

#include <algorithm>
#include <span>

#include "cc/core/base/utf8.h"
#include "cc/core/vocab/spelling.h"

namespace bertprep {

PieceTable::PieceTable(const Vocab& vocab)
    : scores(vocab),
      alphabet(vocab),
      trie(vocab, alphabet),
      unknown_id(vocab.options().model_unk_id),
      unknown_text(vocab.token(unknown_id)),
      falls_back_to_bytes(vocab.options().byte_fallback),
      lengths(vocab.model_size()) {
  for (int32_t id = 0; id < vocab.model_size(); ++id) {
    const std::string_view piece = vocab.token(id);
    lengths[id] =
        piece.size() - std::ranges::count_if(piece, utf8::IsContinuation);
  }
  for (const std::string_view piece : UnreachablePieces(vocab)) {
    if (const int32_t id = Find(piece); id != kNoId) lengths[id] = 0;
  }
  for (size_t byte = 0; byte < byte_ids.size(); ++byte) {
    byte_ids[byte] = Find(FallbackToken(byte));
  }
}

int32_t PieceTable::Find(std::string_view text) const {
  uint32_t node = Trie::kRoot;
  for (size_t pos = 0; pos < text.size();) {
    const auto [code, size] = utf8::Decode(text, pos);
    if (!trie.Step(node, alphabet.SymbolOf(code))) return kNoId;
    pos += size;
  }
  return IdAt(node);
}

size_t PieceTable::MemoryBytes() const {
  return scores.all().size_bytes() + alphabet.MemoryBytes() +
         trie.MemoryBytes() + std::span(lengths).size_bytes();
}

}  // namespace bertprep
