#ifndef BERTPREP_CC_CORE_TRIE_TRIE_H_
#define BERTPREP_CC_CORE_TRIE_TRIE_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "cc/core/trie/alphabet.h"
#include "cc/core/vocab/vocab.h"

namespace bertprep {

// The tokens of a vocabulary in a double array: the child of a node for a
// symbol is at `base + symbol`, if the node there names it as its parent.
// One step is one character, whatever its size in bytes.
class Trie {
 public:
  struct Match {
    int32_t id;  // kNoId if no token fits.
    uint32_t size;
  };

  static constexpr uint32_t kFar = 511;

  struct Node {
    uint32_t base = 0;
    uint32_t parent = UINT32_MAX;  // While it is free.
    // The last token on the way here, and the steps since, up to kFar.
    uint32_t steps_past : 9 = kFar;
    int32_t id : 23 = kNoId;
  };

  // Sixteen bytes can be read at any node that a step may try.
  struct View {
    const Node* nodes;
    uint32_t suffix_root;
  };

  static constexpr uint32_t kRoot = 0;

  Trie(const Vocab& vocab, const Alphabet& alphabet);

  View view() const { return {nodes_.data(), suffix_root_}; }

  std::span<const Node> nodes() const { return nodes_; }

  // Moves `node` to its child for `symbol`, and says whether it has one.
  bool Step(uint32_t& node, Symbol symbol) const {
    const uint32_t parent = std::exchange(node, nodes_[node].base + symbol);
    return nodes_[node].parent == parent;
  }

  // The token that ends at `node`, or kNoId.
  int32_t IdAt(uint32_t node) const {
    return nodes_[node].steps_past == 0 ? nodes_[node].id : kNoId;
  }

  // The longest token that `symbols`, which ends with kNoSymbol, begins with.
  // Inside a word, the token must carry the suffix indicator.
  Match Longest(const Symbol* symbols, bool inside_word) const {
    const Node* const nodes = nodes_.data();
    uint32_t at = inside_word ? suffix_root_ : kRoot;
    Match match{kNoId, 0};
    for (uint32_t size = 1;; ++size) {
      const uint32_t child = nodes[at].base + *symbols++;
      if (nodes[child].parent != at) return match;
      at = child;
      // Selects, not a branch: whether a prefix is a token is a coin toss.
      const bool is_token = nodes[at].steps_past == 0;
      match.id = is_token ? nodes[at].id : match.id;
      match.size = is_token ? size : match.size;
    }
  }

  size_t MemoryBytes() const { return nodes_.capacity() * sizeof(Node); }

 private:
  std::vector<Node> nodes_;
  uint32_t suffix_root_ = kRoot;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TRIE_TRIE_H_
