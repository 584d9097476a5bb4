#include "cc/core/unigram/path_finder.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "cc/core/base/utf8.h"

namespace bertprep {

void PathFinder::Take(Char c) {
  const Symbol symbol = pieces_.alphabet.SymbolOf(c.code);
  const size_t here = last_pieces_.size();
  const double unknown_score = score_ + pieces_.scores.unknown();
  searches_.push_back({Trie::kRoot, here, score_});
  score_ = -std::numeric_limits<double>::infinity();
  int32_t best = kNoId;
  bool is_known = false;
  size_t kept = 0;
  for (Search search : searches_) {
    if (!pieces_.trie.Step(search.node, symbol)) continue;
    searches_[kept++] = search;
    const int32_t id = pieces_.IdAt(search.node);
    if (id == kNoId) continue;
    is_known = search.start == here;
    const double score = search.score + pieces_.scores[id];
    best = score > score_ ? id : best;
    score_ = std::max(score_, score);
  }
  searches_.resize(kept);
  if (!is_known && unknown_score > score_) {
    score_ = unknown_score;
    best = ~static_cast<int32_t>(c.code);
  }
  last_pieces_.push_back(best);
  if (out_.with_origins) extents_.push_back(c.extent);

  if (last_pieces_.size() >= held_limit_) {
    GiveOutPathTo(LastSharedPlace());
    // Doubling keeps the time linear where the paths never meet.
    held_limit_ = std::max(kLeastHeld, 2 * last_pieces_.size());
  }
}

void PathFinder::FinishWord() {
  searches_.clear();
  GiveOutPathTo(last_pieces_.size());
  GiveOutUnknown();
  score_ = 0;
  held_limit_ = kLeastHeld;
  starts_word_ = true;
}

size_t PathFinder::StartOfPieceTo(size_t end) const {
  const int32_t piece = last_pieces_[end - 1];
  return end - (piece < 0 ? 1 : pieces_.lengths[piece]);
}

// The word's best path passes through the last character's end or the start of
// a search. This is the last place that the best paths to all those share.
size_t PathFinder::LastSharedPlace() const {
  size_t shared = last_pieces_.size();
  for (const Search& search : searches_) {
    for (size_t other = search.start; other != shared && shared > 0;) {
      size_t& later = other > shared ? other : shared;
      later = StartOfPieceTo(later);
    }
  }
  return shared;
}

// Gives out the best path to `end`, and lets go of its characters.
void PathFinder::GiveOutPathTo(size_t end) {
  // Moves each piece of the path to its first character, to read them in order.
  for (size_t place = end; place > 0;) {
    const size_t start = StartOfPieceTo(place);
    last_pieces_[start] = last_pieces_[place - 1];
    place = start;
  }
  for (size_t start = 0; start < end;) {
    const int32_t piece = last_pieces_[start];
    const size_t stop = start + (piece < 0 ? 1 : pieces_.lengths[piece]);
    Extent extent = {};
    if (out_.with_origins) {
      extent = {extents_[start].begin, extents_[stop - 1].end};
    }
    start = stop;
    if (piece >= 0 && piece != pieces_.unknown_id) {
      GiveOutUnknown();
      GiveOut(piece, extent);
    } else {
      FuseUnknown(piece, extent);
    }
  }
  last_pieces_.erase(last_pieces_.begin(), last_pieces_.begin() + end);
  if (out_.with_origins)
    extents_.erase(extents_.begin(), extents_.begin() + end);
  for (Search& search : searches_) search.start -= end;
}

void PathFinder::GiveOut(int32_t id, Extent extent) {
  out_.Append(id, {extent, std::exchange(starts_word_, false)});
}

void PathFinder::FuseUnknown(int32_t piece, Extent extent) {
  if (unknown_text_.empty()) unknown_extent_.begin = extent.begin;
  unknown_extent_.end = extent.end;
  if (unknown_text_.size() > Scores::kMaxPieceBytes &&
      !pieces_.falls_back_to_bytes) {
    return;  // The text only has to show that it is no piece.
  }
  if (piece < 0) {
    utf8::Append(~piece, unknown_text_);
  } else {
    unknown_text_ += pieces_.unknown_text;
  }
}

void PathFinder::GiveOutUnknown() {
  if (unknown_text_.empty()) return;
  const auto id_of = [&](uint8_t byte) { return pieces_.byte_ids[byte]; };
  if (const int32_t id = pieces_.Find(unknown_text_); id != kNoId) {
    GiveOut(id, unknown_extent_);
  } else if (pieces_.falls_back_to_bytes &&
             std::ranges::count(unknown_text_, kNoId, id_of) == 0) {
    for (const char byte : unknown_text_) GiveOut(id_of(byte), unknown_extent_);
  } else {
    GiveOut(pieces_.unknown_id, unknown_extent_);
  }
  unknown_text_.clear();
}

}  // namespace bertprep
