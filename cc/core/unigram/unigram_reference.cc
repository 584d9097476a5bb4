#include "cc/core/unigram/unigram_reference.h"

#include <algorithm>
#include <limits>

#include "cc/core/base/utf8.h"
#include "cc/core/text/marked_chars.h"
#include "cc/core/vocab/spelling.h"

namespace bertprep {
namespace {

std::string TextOf(std::span<const Char> chars) {
  std::string text;
  for (const Char& c : chars) utf8::Append(c.code, text);
  return text;
}

}  // namespace

UnigramReference::UnigramReference(const Vocab& vocab, const AddedTokens& added)
    : vocab_(vocab),
      added_(added),
      steps_(vocab.section("steps")),
      metaspace_(Metaspace::Parse(vocab.section("metaspace"))),
      scores_(vocab) {
  for (int32_t id = 0; id < vocab.model_size(); ++id) {
    ids_[vocab.token(id)] = id;
    longest_piece_ = std::max(longest_piece_, vocab.token(id).size());
  }
  for (const std::string_view token : UnreachablePieces(vocab))
    ids_.erase(token);
}

void UnigramReference::AppendSegment(std::string_view text, Extent segment,
                                     Pieces& out) const {
  std::vector<Char> word;
  const auto finish_word = [&] {
    AppendWord(word, out);
    word.clear();
  };
  MarkedChars chars(steps_, added_, vocab_.options());
  chars.Start(text, segment, {});
  MetaspaceSplitter splitter(metaspace_);
  splitter.StartStretch(chars.starts_text());
  for (auto part = chars.Next(); !part.empty(); part = chars.Next()) {
    for (const Char& c : part) {
      if (c.code >= MarkedText::kFirstToken) {
        finish_word();
        out.Append(static_cast<int32_t>(c.code - MarkedText::kFirstToken),
                   {c.extent, true});
        splitter.StartStretch(false);
        continue;
      }
      splitter.Take(c, [&](Char letter, bool starts_word) {
        if (starts_word) finish_word();
        word.push_back(letter);
      });
    }
  }
  finish_word();
}

void UnigramReference::AppendWord(std::span<const Char> word,
                                  Pieces& out) const {
  const int32_t unknown_id = vocab_.options().model_unk_id;
  const std::vector<Piece> path = BestPath(word);
  const size_t first = out.size();
  for (size_t i = 0; i < path.size(); ++i) {
    // Consecutive unknown pieces are fused into one.
    const size_t begin = path[i].begin;
    while (path[i].id == unknown_id && i + 1 < path.size() &&
           path[i + 1].id == unknown_id) {
      ++i;
    }
    const auto chars = word.subspan(begin, path[i].end - begin);
    const Extent extent = {chars.front().extent.begin, chars.back().extent.end};
    for (const int32_t id : IdsOf(TextOf(chars))) {
      out.Append(id, {extent, out.size() == first});
    }
  }
}

// Viterbi's algorithm. If two paths to a position have the same score, the one
// whose last piece starts earlier wins.
std::vector<UnigramReference::Piece> UnigramReference::BestPath(
    std::span<const Char> word) const {
  std::vector<double> best(word.size() + 1,
                           -std::numeric_limits<double>::infinity());
  std::vector<Piece> last_pieces(word.size() + 1);
  best[0] = 0;
  for (size_t begin = 0; begin < word.size(); ++begin) {
    const size_t last_end = std::min(word.size(), begin + longest_piece_);
    for (size_t end = begin + 1; end <= last_end; ++end) {
      const int32_t id = Find(TextOf(word.subspan(begin, end - begin)));
      if (id == kNoId && end > begin + 1) continue;
      const double score =
          best[begin] + (id == kNoId ? scores_.unknown() : scores_[id]);
      if (score <= best[end]) continue;
      best[end] = score;
      last_pieces[end] = {id == kNoId ? vocab_.options().model_unk_id : id,
                          begin, end};
    }
  }
  std::vector<Piece> path;
  for (size_t end = word.size(); end > 0; end = last_pieces[end].begin) {
    path.push_back(last_pieces[end]);
  }
  std::ranges::reverse(path);
  return path;
}

// Returns the id of `piece`. An unknown piece becomes its byte tokens if the
// model falls back to bytes and has all of them, and else the unknown token.
std::vector<int32_t> UnigramReference::IdsOf(const std::string& piece) const {
  if (const int32_t id = Find(piece); id != kNoId) return {id};
  std::vector<int32_t> ids;
  for (const char byte : piece) ids.push_back(Find(FallbackToken(byte)));
  if (vocab_.options().byte_fallback && std::ranges::count(ids, kNoId) == 0) {
    return ids;
  }
  return {vocab_.options().model_unk_id};
}

int32_t UnigramReference::Find(std::string_view piece) const {
  const auto found = ids_.find(piece);
  return found == ids_.end() ? kNoId : found->second;
}

}  // namespace bertprep
