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

// A double-array trie of a vocabulary's tokens. A node's child for a symbol is
// at index `base + symbol`, provided that the `parent` stored there is the
// first node's index. One step consumes one character, whatever its length in
// bytes.
class Trie {
 public:
  // A token that matches, and its length in characters.
  struct Match {
    int32_t id;  // kNoId if no token matches.
    uint32_t size;
  };

  static constexpr uint32_t kFar = 511;

  struct Node {
    uint32_t base = 0;
    // UINT32_MAX if this element of the array is unused.
    uint32_t parent = UINT32_MAX;
    // `id` is the longest token on the path from the root to this node, and
    // `steps_past` is how many characters ago it ended, capped at kFar.
    uint32_t steps_past : 9 = kFar;
    int32_t id : 23 = kNoId;
  };

  // The trie by value, for SIMD passes. The array is padded, so a 16-byte load
  // is safe at any `base + symbol`.
  struct View {
    const Node* nodes;
    // The node after the suffix indicator ("##"), where pieces inside a word
    // start.
    uint32_t suffix_root;
  };

  static constexpr uint32_t kRoot = 0;

  Trie(const Vocab& vocab, const Alphabet& alphabet);

  View view() const { return {nodes_.data(), suffix_root_}; }

  std::span<const Node> nodes() const { return nodes_; }

  // Moves `node` to its child for `symbol`. Returns false, leaving `node`
  // meaningless, if there is no such child.
  bool Step(uint32_t& node, Symbol symbol) const {
    const uint32_t parent = std::exchange(node, nodes_[node].base + symbol);
    return nodes_[node].parent == parent;
  }

  // Returns the id of the token that ends exactly at `node`, or kNoId.
  int32_t IdAt(uint32_t node) const {
    return nodes_[node].steps_past == 0 ? nodes_[node].id : kNoId;
  }

  // Returns the longest token that is a prefix of `symbols`, which must end
  // with kNoSymbol. If `inside_word`, only tokens with the suffix indicator
  // ("##") match.
  Match Longest(const Symbol* symbols, bool inside_word) const {
    const Node* const nodes = nodes_.data();
    uint32_t at = inside_word ? suffix_root_ : kRoot;
    Match match{kNoId, 0};
    for (uint32_t size = 1;; ++size) {
      const uint32_t child = nodes[at].base + *symbols++;
      if (nodes[child].parent != at) return match;
      at = child;
      // Use conditional moves: a branch on `is_token` would be unpredictable.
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
