#ifndef BERTPREP_CC_CORE_TEXT_TOKEN_FINDER_H_
#define BERTPREP_CC_CORE_TEXT_TOKEN_FINDER_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cc/core/vocab/vocab.h"

namespace bertprep {

// Finds added tokens in a text, by leftmost-longest match. Each byte is read at
// most once for each byte of the longest token, however many tokens there are.
class TokenFinder {
 public:
  struct Pattern {
    std::string text;
    AddedToken token;
    // If true, a match is not reported, but still hides the tokens that it
    // overlaps.
    bool is_passed_over;
  };

  struct Occurrence {
    int32_t id;
    // `begin` and `end` include any white space that the token strips.
    size_t begin;
    size_t end;
  };

  // The state of a search between calls of `Next`.
  struct Cursor {
    size_t searched = 0;  // The offset at which the search resumes.
    size_t taken = 0;     // The end of the previous occurrence.
  };

  explicit TokenFinder(std::vector<Pattern> patterns);

  bool empty() const { return patterns_.empty(); }
  const std::vector<Pattern>& patterns() const { return patterns_; }
  size_t longest() const { return longest_; }
  // Whether any token strips the white space beside it (`lstrip` or `rstrip`).
  bool strips() const { return strips_; }

  // Returns the next occurrence whose token begins before the offset `horizon`,
  // and advances `cursor` past it.
  std::optional<Occurrence> Next(std::string_view text, Cursor& cursor,
                                 size_t horizon = SIZE_MAX) const;

  // Whether the bytes of any token occur in `text`, starting before the offset
  // `horizon`. Flags such as `single_word` are ignored.
  bool OccursIn(std::string_view text, size_t horizon = SIZE_MAX) const;

  // A predicate for whether the scan might cut the text between two bytes.
  using MayCutBetween = bool (*)(char before, char after);

  // How far the tokens that might begin in a word extend. kBeyond means that
  // one might continue past the word's end, or has a flag that makes it depend
  // on the surrounding text.
  enum class Reach : uint8_t { kNone, kInside, kBeyond };
  Reach ReachIn(std::string_view word, MayCutBetween may_cut) const;

  size_t MemoryBytes() const;

 private:
  struct Node {
    uint32_t first_child = 0;
    uint32_t child_count = 0;
    int32_t pattern = -1;
  };

  void Build();
  uint32_t Child(uint32_t node, char byte) const;
  size_t NextFirstByte(std::string_view text, size_t pos) const;
  const Pattern* Longest(std::string_view text) const;

  std::vector<Pattern> patterns_;
  size_t longest_ = 0;
  bool strips_ = false;
  // A byte trie of the patterns. Node 0 is the root, so a child index of 0
  // means that there is no child.
  std::vector<Node> nodes_;
  // For each node, the byte on the edge from its parent.
  std::string labels_;
  std::array<uint32_t, 256> roots_children_ = {};
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TEXT_TOKEN_FINDER_H_
