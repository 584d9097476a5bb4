#include "cc/core/unigram/scores.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string_view>

#include "cc/core/base/error.h"
#include "cc/core/text/added_tokens.h"

namespace bertprep {

Scores::Scores(const Vocab& vocab) : scores_(vocab.model_size()) {
  // As in SentencePiece, an unknown character scores this much below the worst
  // piece.
  constexpr double kUnknownPenalty = 10;
  // Small enough that no sum of scores overflows a double.
  constexpr double kMaxScore = 1e100;
  const int32_t unknown_id = vocab.options().model_unk_id;
  if (unknown_id < 0 || unknown_id >= vocab.model_size()) {
    Refuse("the Unigram model's unk_id is ", unknown_id, ", and must name one ",
           "of its ", vocab.model_size(), " pieces.");
  }
  const std::string_view bytes = vocab.section("scores");
  if (bytes.size() != all().size_bytes()) {
    Refuse("the serialized vocabulary is damaged: it has ", bytes.size(),
           " bytes of scores for ", scores_.size(), " pieces.");
  }
  std::memcpy(scores_.data(), bytes.data(), bytes.size());
  for (int32_t id = 0; id < vocab.model_size(); ++id) {
    const std::string_view piece = vocab.token(id);
    if (piece.size() > kMaxPieceBytes) {
      Refuse("the piece ", Quoted(piece), " has ", piece.size(),
             " bytes and the limit is ", kMaxPieceBytes, "; remove it.");
    }
    if (std::isnan(scores_[id]) || std::abs(scores_[id]) > kMaxScore) {
      Refuse("the piece ", Quoted(piece), " has the score ", scores_[id],
             "; give it a log probability.");
    }
  }
  unknown_ = std::ranges::min(scores_) - kUnknownPenalty;
}

std::vector<std::string_view> UnreachablePieces(const Vocab& vocab) {
  std::vector<std::string_view> pieces;
  for (const AddedToken& token : vocab.whole_tokens()) {
    if (IsPassedOver(token, vocab.options()))
      pieces.push_back(vocab.token(token.id));
  }
  return pieces;
}

}  // namespace bertprep
