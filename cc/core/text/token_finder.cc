#include "cc/core/text/token_finder.h"

#include <algorithm>
#include <span>
#include <utility>

#include "cc/core/base/utf8.h"
#include "cc/core/text/unicode.h"

namespace bertprep {
namespace {

bool TouchesWord(std::string_view text, size_t begin, size_t end) {
  return (begin > 0 &&
          unicode::IsInWord(utf8::DecodeBefore(text, begin).code)) ||
         (end < text.size() && unicode::IsInWord(utf8::Decode(text, end).code));
}

}  // namespace

TokenFinder::TokenFinder(std::vector<Pattern> patterns)
    : patterns_(std::move(patterns)), nodes_(1), labels_(1, '\0') {
  std::erase_if(patterns_, [](const Pattern& p) { return p.text.empty(); });
  if (std::ranges::all_of(patterns_, &Pattern::is_passed_over)) patterns_ = {};
  // If two patterns have the same text, the first is kept.
  std::ranges::stable_sort(patterns_, {}, &Pattern::text);
  const auto repeats = std::ranges::unique(patterns_, {}, &Pattern::text);
  patterns_.erase(repeats.begin(), repeats.end());
  for (const Pattern& pattern : patterns_) {
    longest_ = std::max(longest_, pattern.text.size());
    strips_ |= pattern.token.lstrip || pattern.token.rstrip;
  }
  Build();
}

// Builds the trie breadth first, so that the children of a node are contiguous.
void TokenFinder::Build() {
  struct Below {
    size_t first;
    size_t end;
    size_t depth;
  };
  std::vector<Below> below = {{0, patterns_.size(), 0}};
  for (size_t node = 0; node < nodes_.size(); ++node) {
    auto [first, end, depth] = below[node];
    if (first < end && patterns_[first].text.size() == depth) {
      nodes_[node].pattern = static_cast<int32_t>(first++);
    }
    nodes_[node].first_child = nodes_.size();
    for (size_t next = first; first < end; first = next) {
      const char label = patterns_[first].text[depth];
      while (next < end && patterns_[next].text[depth] == label) ++next;
      if (node == 0)
        roots_children_[static_cast<uint8_t>(label)] = nodes_.size();
      ++nodes_[node].child_count;
      nodes_.emplace_back();
      labels_.push_back(label);
      below.push_back({first, next, depth + 1});
    }
  }
}

uint32_t TokenFinder::Child(uint32_t node, char byte) const {
  if (node == 0) return roots_children_[static_cast<uint8_t>(byte)];
  const auto [first, count, pattern] = nodes_[node];
  for (uint32_t child = first; child < first + count; ++child) {
    if (labels_[child] == byte) return child;
  }
  return 0;
}

// Returns the first offset from `pos` on whose byte begins some pattern, or at
// least text.size() if there is none.
size_t TokenFinder::NextFirstByte(std::string_view text, size_t pos) const {
  constexpr size_t kFew = 3;
  // Search in blocks, so that a byte which never occurs is not sought to the
  // end of the text on every call.
  constexpr size_t kStep = 1024;
  const std::string_view firsts =
      std::string_view(labels_).substr(1, nodes_[0].child_count);
  if (firsts.size() > kFew) {
    while (pos < text.size() && Child(0, text[pos]) == 0) ++pos;
    return pos;
  }
  for (; pos < text.size(); pos += kStep) {
    const std::string_view step = text.substr(pos, kStep);
    size_t found = step.size();
    for (const char first : firsts) found = std::min(found, step.find(first));
    if (found < step.size()) return pos + found;
  }
  return text.size();
}

const TokenFinder::Pattern* TokenFinder::Longest(std::string_view text) const {
  const Pattern* longest = nullptr;
  uint32_t node = 0;
  for (const char byte : text) {
    node = Child(node, byte);
    if (node == 0) break;
    if (nodes_[node].pattern >= 0) longest = &patterns_[nodes_[node].pattern];
  }
  return longest;
}

std::optional<TokenFinder::Occurrence> TokenFinder::Next(std::string_view text,
                                                         Cursor& cursor,
                                                         size_t horizon) const {
  const std::string_view searched = text.substr(0, horizon);
  while (!empty() && cursor.searched < searched.size()) {
    size_t begin = NextFirstByte(searched, cursor.searched);
    const Pattern* const found =
        begin < searched.size() ? Longest(text.substr(begin)) : nullptr;
    if (found == nullptr) {
      cursor.searched = std::min(begin + 1, searched.size());
      continue;
    }
    size_t end = cursor.searched = begin + found->text.size();
    const AddedToken& token = found->token;
    if (found->is_passed_over ||
        (token.single_word && TouchesWord(text, begin, end))) {
      continue;
    }
    if (token.rstrip)
      end = unicode::AfterWhiteSpace(text, std::max(end, cursor.taken));
    if (token.lstrip)
      begin = unicode::BeforeWhiteSpace(text, begin,
                                        std::min(cursor.taken, end - 1));
    cursor.taken = end;
    return Occurrence{token.id, begin, end};
  }
  return std::nullopt;
}

bool TokenFinder::OccursIn(std::string_view text, size_t horizon) const {
  if (empty()) return false;
  const std::string_view searched = text.substr(0, horizon);
  for (size_t pos = 0; (pos = NextFirstByte(searched, pos)) < searched.size();
       ++pos) {
    if (Longest(text.substr(pos)) != nullptr) return true;
  }
  return false;
}

TokenFinder::Reach TokenFinder::ReachIn(std::string_view word,
                                        MayCutBetween may_cut) const {
  Reach reach = Reach::kNone;
  for (size_t begin = 0, next_begin = 0; begin < word.size();
       begin = next_begin) {
    next_begin = begin + 1;
    uint32_t node = 0;
    for (size_t pos = begin; pos < word.size(); ++pos) {
      node = Child(node, word[pos]);
      if (node == 0) break;
      if (nodes_[node].pattern < 0) continue;
      const AddedToken& token = patterns_[nodes_[node].pattern].token;
      if (token.single_word || token.lstrip || token.rstrip)
        return Reach::kBeyond;
      reach = Reach::kInside;
      // Resume after the longest match, as `Next` does.
      next_begin = pos + 1;
    }
    if (node == 0) continue;
    const auto next = std::string_view(labels_).substr(
        nodes_[node].first_child, nodes_[node].child_count);
    if (std::ranges::any_of(
            next, [&](char byte) { return may_cut(word.back(), byte); })) {
      return Reach::kBeyond;
    }
  }
  return reach;
}

size_t TokenFinder::MemoryBytes() const {
  return std::span(patterns_).size_bytes() + std::span(nodes_).size_bytes() +
         2 * labels_.size();
}

}  // namespace bertprep
