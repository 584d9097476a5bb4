#include "cc/core/bpe/bpe_rules.h"

#include <algorithm>
#include <cstring>
#include <string>

#include "cc/core/base/error.h"
#include "cc/core/base/utf8.h"
#include "cc/core/vocab/spelling.h"

namespace bertprep {
namespace {

constexpr std::string_view kDamagedBpe =
    "the serialized vocabulary is damaged: ";
// A space, as GPT-2's byte alphabet spells it.
constexpr std::string_view kSpelledSpace = "Ġ";

bool OccursInUtf8(int byte) {
  return byte < 0xC0 || (byte > 0xC1 && byte < 0xF5);
}

}  // namespace

BpeRules::BpeRules(const Vocab& vocab)
    : vocab_(vocab),
      options_(vocab.options()),
      merges_(vocab.section("merges")) {
  if (!options_.byte_level)
    metaspace_ = Metaspace::Parse(vocab.section("metaspace"));
  FindSymbols();
  CheckSymbols();
  CheckMerges();
}

void BpeRules::FindSymbols() {
  byte_ids_.fill(kNoId);
  for (int32_t id = 0; id < vocab_.model_size(); ++id) {
    const std::string_view token = vocab_.token(id);
    if (token.empty()) continue;
    if (const auto [code, size] = utf8::Decode(token, 0);
        size == token.size()) {
      character_ids_[code] = id;
    } else if (const auto byte = FallbackByte(token);
               byte && options_.byte_fallback &&
               token == FallbackToken(*byte)) {
      byte_ids_[*byte] = id;
    }
  }
  for (int byte = 0; byte < 256 && options_.byte_level; ++byte)
    byte_ids_[byte] = IdOfCharacter(CharacterOfByte(byte));
}

void BpeRules::CheckSymbols() const {
  if (!options_.byte_level && !options_.byte_fallback) {
    if (options_.model_unk_id != kNoId) return;
    Refuse(kDamagedBpe,
           "BPE on characters needs an unknown token or a fallback to bytes.");
  }
  for (int byte = 0; byte < 256; ++byte) {
    const bool is_a_character =
        !options_.byte_level && byte < 0x80 && IdOfCharacter(byte) != kNoId;
    if (OccursInUtf8(byte) && byte_ids_[byte] == kNoId && !is_a_character) {
      Refuse(kDamagedBpe, "no token stands for the byte ", byte, ".");
    }
  }
}

void BpeRules::CheckMerges() const {
  if (merges_.size() % sizeof(Merge) != 0)
    Refuse(kDamagedBpe, "its merges are cut off.");
  if (merge_count() > kMaxMerges) {
    Refuse("the vocabulary has ", merge_count(), " merges; the limit is ",
           kMaxMerges, ".");
  }
  const auto token_of = [&](int32_t id) {
    return id >= 0 && id < vocab_.model_size() ? vocab_.token(id)
                                               : std::string_view();
  };
  for (size_t rank = 0; rank < merge_count(); ++rank) {
    const Merge each = merge(rank);
    const std::string_view left = token_of(each.left);
    const std::string_view right = token_of(each.right);
    const std::string_view merged = token_of(each.merged);
    if (left.empty() || right.empty() || !merged.starts_with(left) ||
        merged.substr(left.size()) != right) {
      Refuse(kDamagedBpe, "merge ", rank,
             " does not join two tokens into a third.");
    }
  }
}

BpeRules::Merge BpeRules::merge(size_t rank) const {
  Merge merge = {};
  std::memcpy(&merge, &merges_[rank * sizeof merge], sizeof merge);
  return merge;
}

int32_t BpeRules::IdOfCharacter(char32_t code) const {
  const auto found = character_ids_.find(code);
  return found == character_ids_.end() ? kNoId : found->second;
}

void BpeRules::AppendSymbols(Char c, std::vector<BpeSymbol>& word) const {
  if (const int32_t id = options_.byte_level ? kNoId : IdOfCharacter(c.code);
      id != kNoId) {
    word.push_back({id, c.extent});
  } else if (options_.byte_level || options_.byte_fallback) {
    char bytes[4];
    for (const char byte : std::string_view(bytes, utf8::Encode(c.code, bytes)))
      word.push_back({IdOfByte(byte), c.extent});
  } else if (options_.fuse_unknown && !word.empty() && word.back().is_unknown) {
    word.back().extent.end = c.extent.end;
  } else {
    word.push_back(
        {.id = options_.model_unk_id, .extent = c.extent, .is_unknown = true});
  }
}

BpeRules::Spaces BpeRules::SpacesOf(int32_t id) const {
  Spaces spaces = {0, 0};
  if (!options_.trim_offsets || !options_.byte_level) return spaces;
  for (auto rest = vocab_.token(id); rest.starts_with(kSpelledSpace);
       ++spaces.leading)
    rest.remove_prefix(kSpelledSpace.size());
  for (auto rest = vocab_.token(id); rest.ends_with(kSpelledSpace);
       ++spaces.trailing)
    rest.remove_suffix(kSpelledSpace.size());
  return spaces;
}

Extent BpeRules::ExtentOf(const BpeSymbol& piece, std::string_view text,
                          bool starts_text) const {
  auto [leading, trailing] = SpacesOf(piece.id);
  auto [begin, end] = piece.extent;
  if (leading > 0 &&
      (piece.has_prefix || (leading == 1 && options_.keeps_first_space &&
                            starts_text && begin == 0)))
    --leading;
  for (; leading > 0 && begin < end; --leading)
    begin += utf8::Decode(text, begin).size;
  for (; trailing > 0 && begin < end; --trailing)
    end -= utf8::DecodeBefore(text, end).size;
  return {begin, end};
}

}  // namespace bertprep
