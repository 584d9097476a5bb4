#include "cc/core/bpe/word_merger.h"

#include <algorithm>
#include <bit>
#include <functional>

namespace bertprep {

void WordMerger::Start(const MarkedChars& source, size_t chunk_size,
                       Pieces& out, size_t full_size) {
  source_ = &source;
  chunk_size_ = chunk_size;
  out_ = &out;
  full_size_ = full_size;
  starts_word_ = true;
  is_full_ = failed_ = false;
  chunks_past_full_ = 0;
  symbols_.clear();
  constexpr size_t kUsualSize = 32;
  symbols_.reserve(kUsualSize);
  nodes_.reserve(kUsualSize);
  heap_.reserve(kUsualSize);
  overlap_ = 0;
}

void WordMerger::Take(Char c, bool starts_word, bool is_prefix) {
  if (starts_word) EndWord();
  const size_t size_before = symbols_.size();
  rules_.AppendSymbols(c, symbols_);
  if (is_prefix) symbols_.back().has_prefix = true;
  for (size_t i = std::max<size_t>(size_before, 1); i < symbols_.size(); ++i) {
    if (table_.MayJoin(symbols_[i - 1].id, symbols_[i].id)) continue;
    EndFragment(i);
    i = 0;
  }
  if (symbols_.size() >= chunk_size_) EmitHalfAChunk();
}

void WordMerger::TakeToken(Char token) {
  EndWord();
  out_->Append(static_cast<int32_t>(token.code - MarkedText::kFirstToken),
               {token.extent, true});
  is_full_ = out_->size() >= full_size_;
}

void WordMerger::EndWord() {
  if (!symbols_.empty()) EndFragment(symbols_.size());
  starts_word_ = true;
}

// Merges the first `size` symbols, which can merge with no later symbol, and
// emits their pieces.
void WordMerger::EndFragment(size_t size) {
  Merge(size);
  failed_ |= !KeepsOverlap();
  for (uint32_t i = overlap_; i < size && !failed_; i = nodes_[i].next) Emit(i);
  symbols_.erase(symbols_.begin(), symbols_.begin() + size);
  overlap_ = 0;
  is_full_ = out_->size() >= full_size_;
}

void WordMerger::EmitHalfAChunk() {
  const size_t half = symbols_.size() / 2;
  Merge(symbols_.size());
  // To make progress, the first two pieces must end within the first half: one
  // is then removed from the buffer, and one stays as the overlap.
  failed_ |= !KeepsOverlap() || nodes_[0].next >= half ||
             nodes_[nodes_[0].next].next >= half;
  uint32_t last = 0;
  for (uint32_t i = overlap_; !failed_ && nodes_[i].next < half;
       i = nodes_[i].next)
    Emit(last = i);
  overlap_ = nodes_[last].next - last;
  symbols_.erase(symbols_.begin(),
                 failed_ ? symbols_.end() : symbols_.begin() + last);
  // IsOverlapFinal is expensive, so it is tried only after 1, 2, 4, ... chunks.
  if (!failed_ && out_->size() >= full_size_ &&
      std::has_single_bit(++chunks_past_full_))
    is_full_ = IsOverlapFinal();
}

// Whether no continuation of the word can change the pieces emitted so far.
// Whatever follows, some piece ends within the last longest_piece() buffered
// symbols, and the pieces before that point are those of that prefix alone. So
// it suffices to check each such prefix.
bool WordMerger::IsOverlapFinal() {
  if (overlap_ + table_.longest_piece() > symbols_.size()) return false;
  for (size_t dropped = 0; dropped < table_.longest_piece(); ++dropped) {
    Merge(symbols_.size() - dropped);
    if (!KeepsOverlap()) return false;
  }
  return true;
}

// Runs BPE on the first `size` symbols, and leaves the pieces as a linked list
// that starts at node 0.
void WordMerger::Merge(size_t size) {
  nodes_.resize(size);
  heap_.clear();
  for (uint32_t i = 0; i < size; ++i)
    nodes_[i] = {symbols_[i].id, i - 1, i + 1, 0};
  for (uint32_t i = 0; i < size; ++i) QueueMerge(i);
  while (!heap_.empty()) {
    std::ranges::pop_heap(heap_, std::greater());
    const uint32_t rank = heap_.back() >> 32;
    const auto i = static_cast<uint32_t>(heap_.back());
    heap_.pop_back();
    Node& node = nodes_[i];
    // The heap entry is stale: one of its two symbols has merged since.
    if (node.rank != rank) continue;
    node.id = table_.view().merged[rank];
    nodes_[node.next].rank = MergeTable::kNoRank;
    node.next = nodes_[node.next].next;
    if (node.next < size) nodes_[node.next].previous = i;
    if (i > 0) QueueMerge(node.previous);
    QueueMerge(i);
  }
}

void WordMerger::QueueMerge(uint32_t i) {
  Node& node = nodes_[i];
  node.rank = node.next < nodes_.size()
                  ? table_.view().RankOf(node.id, nodes_[node.next].id)
                  : MergeTable::kNoRank;
  if (node.rank == MergeTable::kNoRank) return;
  heap_.push_back(uint64_t{node.rank} << 32 | i);
  std::ranges::push_heap(heap_, std::greater());
}

void WordMerger::Emit(uint32_t i) {
  if (out_->size() >= full_size_) return;
  BpeSymbol piece = symbols_[i];
  piece.id = nodes_[i].id;
  piece.extent.end = symbols_[nodes_[i].next - 1].extent.end;
  if (out_->with_origins)
    piece.extent =
        rules_.ExtentOf(piece, source_->text(), source_->starts_text());
  out_->Append(piece.id, {piece.extent, starts_word_});
  starts_word_ = false;
}

}  // namespace bertprep
