#include "cc/core/unigram/path_finder.h"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "cc/core/base/utf8.h"

namespace bertprep {

void PathFinder::Append(MarkedChars& chars, size_t full_size) {
  splitter_.StartStretch(chars.starts_text());
  for (auto part = chars.Next(); !part.empty(); part = chars.Next()) {
    for (const Char& c : part) {
      if (c.code >= MarkedText::kFirstToken) {
        FinishWord();
        out_.Append(static_cast<int32_t>(c.code - MarkedText::kFirstToken),
                    {c.extent, true});
        splitter_.StartStretch(false);
        continue;
      }
      splitter_.Take(c, [this](Char letter, bool starts_word) {
        if (starts_word) FinishWord();
        Take(letter);
      });
    }
    if (out_.size() >= full_size) return;
    if (held_limit_ > 2 * kMostHeld) FindWinner(chars);
  }
  FinishWord();
}

void PathFinder::Take(Char c) {
  last_pieces_.push_back(frontier_.Take(c.code));
  if (out_.with_origins) extents_.push_back(c.extent);
  if (last_pieces_.size() >= held_limit_) GiveOutSharedStart();
}

void PathFinder::FinishWord() {
  GiveOutPathTo(last_pieces_.size());
  GiveOutUnknown();
  frontier_.StartWord();
  winner_ = 0;
  held_limit_ = kLeastHeld;
  starts_word_ = true;
}

// The paths through "aaaa..." never meet, since its first piece depends on its
// length. So a copy of the search, which holds nothing, runs on until the word
// ends or all its paths have grown out of one.
void PathFinder::FindWinner(MarkedChars& chars) {
  frontier_.LabelPaths(winner_);
  Frontier scout = frontier_;
  MarkedChars ahead = chars;
  MetaspaceSplitter splitter = splitter_;
  for (bool has_ended = false; !has_ended && !scout.SoleLabel();) {
    const std::span<const Char> part = ahead.Next();
    has_ended = part.empty();
    for (const Char& c : part) {
      has_ended |= c.code >= MarkedText::kFirstToken;
      if (has_ended) break;
      splitter.Take(c, [&](Char letter, bool starts_word) {
        has_ended |= starts_word;
        if (!has_ended) scout.Take(letter.code);
      });
    }
  }
  chars.NoteReadAhead(ahead.position());
  winner_ = scout.SoleLabel().value_or(scout.paths().back().label);
  GiveOutSharedStart();
}

// Gives out the pieces that all the paths that may win have in common.
void PathFinder::GiveOutSharedStart() {
  std::optional<size_t> shared;
  for (const Frontier::Path& path : frontier_.paths()) {
    if (path.label != winner_) continue;
    size_t other = last_pieces_.size() - path.length;
    if (!shared) shared = other;
    while (other != *shared && *shared > 0) {
      size_t& later = other > *shared ? other : *shared;
      later = StartOfPieceTo(later);
    }
  }
  GiveOutPathTo(shared.value_or(0));
  // Doubling keeps the time linear where the paths do not meet.
  held_limit_ = std::max(kLeastHeld, 2 * last_pieces_.size());
}

size_t PathFinder::StartOfPieceTo(size_t end) const {
  const int32_t piece = last_pieces_[end - 1];
  return end - (piece < 0 ? 1 : pieces_.lengths[piece]);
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
