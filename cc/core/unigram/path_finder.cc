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
  if (last_pieces_.size() >= held_limit_) EmitSharedPrefix();
}

void PathFinder::FinishWord() {
  EmitPathTo(last_pieces_.size());
  EmitUnknown();
  frontier_.StartWord();
  winner_ = 0;
  held_limit_ = kLeastHeld;
  starts_word_ = true;
}

// Reads ahead to learn which live path wins. The paths through "aaaa..." never
// converge, since the first piece depends on the word's length. So a copy of
// the search, which buffers nothing, runs on until the word ends or all its
// paths descend from one of the current paths.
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
  EmitSharedPrefix();
}

// Emits the leading pieces that all paths which might still be the best have in
// common.
void PathFinder::EmitSharedPrefix() {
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
  EmitPathTo(shared.value_or(0));
  // If the candidate paths share no start, nothing was emitted. Buffering twice
  // as many characters before the next attempt keeps the total time linear.
  held_limit_ = std::max(kLeastHeld, 2 * last_pieces_.size());
}

size_t PathFinder::StartOfPieceTo(size_t end) const {
  const int32_t piece = last_pieces_[end - 1];
  return end - (piece < 0 ? 1 : pieces_.lengths[piece]);
}

// Emits the best path through the first `end` buffered characters, and removes
// those from the buffer.
void PathFinder::EmitPathTo(size_t end) {
  // Follow the back pointers, copying each piece to its first character, so
  // that the path can be read forward.
  for (size_t pos = end; pos > 0;) {
    const size_t start = StartOfPieceTo(pos);
    last_pieces_[start] = last_pieces_[pos - 1];
    pos = start;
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
      EmitUnknown();
      Emit(piece, extent);
    } else {
      FuseUnknown(piece, extent);
    }
  }
  last_pieces_.erase(last_pieces_.begin(), last_pieces_.begin() + end);
  if (out_.with_origins)
    extents_.erase(extents_.begin(), extents_.begin() + end);
}

void PathFinder::Emit(int32_t id, Extent extent) {
  out_.Append(id, {extent, std::exchange(starts_word_, false)});
}

void PathFinder::FuseUnknown(int32_t piece, Extent extent) {
  if (unknown_text_.empty()) unknown_extent_.begin = extent.begin;
  unknown_extent_.end = extent.end;
  if (unknown_text_.size() > Scores::kMaxPieceBytes &&
      !pieces_.falls_back_to_bytes) {
    // The text is already too long to match a piece, and its bytes are not
    // needed.
    return;
  }
  if (piece < 0) {
    utf8::Append(~piece, unknown_text_);
  } else {
    unknown_text_ += pieces_.unknown_text;
  }
}

void PathFinder::EmitUnknown() {
  if (unknown_text_.empty()) return;
  const auto id_of = [&](uint8_t byte) { return pieces_.byte_ids[byte]; };
  if (const int32_t id = pieces_.Find(unknown_text_); id != kNoId) {
    Emit(id, unknown_extent_);
  } else if (pieces_.falls_back_to_bytes &&
             std::ranges::count(unknown_text_, kNoId, id_of) == 0) {
    for (const char byte : unknown_text_) Emit(id_of(byte), unknown_extent_);
  } else {
    Emit(pieces_.unknown_id, unknown_extent_);
  }
  unknown_text_.clear();
}

}  // namespace bertprep
