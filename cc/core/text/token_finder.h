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

// Finds whole tokens in a text. Of two that overlap, it takes the earlier, and
// then the longer. A byte is read at most once for each byte of the longest
// token, however many tokens there are.
class TokenFinder {
 public:
  struct Pattern {
    std::string text;
    AddedToken token;
    bool is_passed_over;  // It hides what it overlaps, and gives no token.
  };

  struct Occurrence {
    int32_t id;
    size_t begin;  // These two take in the spaces that the token strips.
    size_t end;
  };

  struct Cursor {
    size_t searched = 0;  // No further token begins before this.
    size_t taken = 0;     // The end of the last occurrence.
  };

  explicit TokenFinder(std::vector<Pattern> patterns);

  bool empty() const { return patterns_.empty(); }
  const std::vector<Pattern>& patterns() const { return patterns_; }
  size_t longest() const { return longest_; }
  // Whether any token takes in the spaces beside it.
  bool strips() const { return strips_; }

  // The next occurrence whose token begins before `horizon`.
  std::optional<Occurrence> Next(std::string_view text, Cursor& cursor,
                                 size_t horizon = SIZE_MAX) const;

  // Whether `text` spells any token that begins before `horizon`, whatever its
  // flags.
  bool OccursIn(std::string_view text, size_t horizon = SIZE_MAX) const;

  // Whether the scan may end a run between two bytes.
  using MayCutBetween = bool (*)(char before, char after);

  // Of the tokens that may begin in a run. One is beyond the run if it may
  // leave it, or if its flags make it look at its surroundings.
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
  // A trie. Node 0 is the root, and stands for no child as well.
  std::vector<Node> nodes_;
  std::string labels_;  // The byte that leads to each node.
  std::array<uint32_t, 256> roots_children_ = {};
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TEXT_TOKEN_FINDER_H_
