#include "cc/core/trie/trie.h"

#include <algorithm>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "cc/core/base/error.h"
#include "cc/core/base/limits.h"
#include "cc/core/base/utf8.h"

namespace bertprep {
namespace {

constexpr Trie::Node kFree;
constexpr size_t kMaxNodes = size_t{1} << 27;
static_assert(kMaxVocabTokens <= 1 << 22, "a node keeps ids in 23 signed bits");

class Builder {
 public:
  Builder(const Vocab& vocab, const Alphabet& alphabet)
      : vocab_(vocab),
        alphabet_(alphabet),
        nodes_(alphabet.size(), kFree),
        first_free_(alphabet.size()),
        search_from_(alphabet.size()) {}

  std::vector<Trie::Node> Build() && {
    std::vector<TokenCursor> cursors(vocab_.model_size());
    for (int32_t id = 0; id < vocab_.model_size(); ++id) cursors[id].id = id;
    // An explicit stack replaces recursion, which a very long token would
    // overflow.
    pending_.push_back({0, cursors});
    nodes_.reserve(alphabet_.size() + vocab_.serialized().size() / 2);
    while (!pending_.empty()) {
      const Subtree subtree = pending_.back();
      pending_.pop_back();
      if (subtree.cursors.size() == 1 && subtree.node != 0) {
        AddTail(subtree.node, subtree.cursors.front());
      } else {
        Expand(subtree);
      }
    }
    // Pad the array so that every `base + symbol` is in bounds and the last
    // node is unused.
    GrowTo(highest_base_ + alphabet_.size());
    return {nodes_.begin(), nodes_.end()};
  }

 private:
  // A position in one token's text, and the symbol last read from the token.
  struct TokenCursor {
    Symbol symbol = kNoSymbol;
    int32_t id = kNoId;
    uint32_t pos = 0;
  };

  // A node whose children are still to be built, and the tokens below it.
  struct Subtree {
    uint32_t node;
    std::span<TokenCursor> cursors;
  };

  void Advance(TokenCursor& cursor) const {
    const std::string_view token = vocab_.token(cursor.id);
    cursor.symbol = kNoSymbol;
    if (cursor.pos == token.size()) return;
    const auto [code, size] = utf8::Decode(token, cursor.pos);
    cursor.symbol = alphabet_.SymbolOf(code);
    cursor.pos += size;
  }

  // Adds the rest of one token as a chain of single children. Most nodes lie on
  // such chains, which need no sorting.
  void AddTail(uint32_t node, TokenCursor& cursor) {
    for (Advance(cursor); cursor.symbol != kNoSymbol; Advance(cursor)) {
      const uint32_t child = FirstFree();
      SetBase(node, child - cursor.symbol, cursor.symbol);
      AddChild(std::exchange(node, child), child);
    }
    SetToken(node, cursor.id);
  }

  // The child inherits the parent's longest token, so call SetToken on the
  // parent first.
  void AddChild(uint32_t parent, uint32_t child) {
    const uint32_t steps = nodes_[parent].steps_past + 1;
    nodes_[child] = {0, parent, std::min(steps, Trie::kFar), nodes_[parent].id};
  }

  void SetToken(uint32_t node, int32_t id) {
    nodes_[node].id = id;
    nodes_[node].steps_past = 0;
  }

  void SetBase(uint32_t node, uint32_t base, Symbol highest_label) {
    highest_base_ = std::max<size_t>(highest_base_, base);
    GrowTo(base + highest_label);
    nodes_[node].base = base;
  }

  size_t FirstFree() {
    while (!IsFree(first_free_)) ++first_free_;
    return first_free_;
  }

  void Expand(Subtree subtree) {
    auto [node, cursors] = subtree;
    for (TokenCursor& cursor : cursors) Advance(cursor);
    std::ranges::sort(cursors, {}, &TokenCursor::symbol);

    const size_t first_child = pending_.size();
    labels_.clear();
    while (!cursors.empty()) {
      const Symbol symbol = cursors.front().symbol;
      size_t size = 1;
      while (size < cursors.size() && cursors[size].symbol == symbol) ++size;
      const std::span<TokenCursor> group = cursors.first(size);
      cursors = cursors.subspan(size);
      if (symbol == kNoSymbol) {
        // If the vocabulary lists a token twice, the higher id wins.
        SetToken(node, std::ranges::max(group, {}, &TokenCursor::id).id);
      } else {
        labels_.push_back(symbol);
        pending_.push_back({symbol, group});
      }
    }
    if (labels_.empty()) return;

    // The root has base 0, so its children take the first elements of the
    // array, which are reserved for them.
    const uint32_t base = node == 0 ? 0 : FindBase();
    SetBase(node, base, labels_.back());
    for (Subtree& child : std::span(pending_).subspan(first_child)) {
      child.node += base;
      AddChild(node, child.node);
    }
  }

  // Returns the first base at which all of `labels_` land on unused elements of
  // the array (holes). For several children, the search skips most holes that
  // earlier searches could not use, which keeps building linear. Single
  // children fill those holes later.
  size_t FindBase() {
    constexpr size_t kHolesRetried = 16;
    if (labels_.size() == 1) return FirstFree() - labels_.front();

    size_t slot = search_from_ = std::max(search_from_, FirstFree());
    const auto fits = [&](Symbol label) {
      return IsFree(slot + label - labels_.front());
    };
    while (!std::ranges::all_of(labels_, fits)) ++slot;
    search_from_ = slot - std::min(slot - search_from_, kHolesRetried);
    return slot - labels_.front();
  }

  bool IsFree(size_t slot) const {
    return slot >= nodes_.size() || nodes_[slot].parent == kFree.parent;
  }

  void GrowTo(size_t slot) {
    if (slot >= kMaxNodes) {
      Refuse("the vocabulary needs more than ", kMaxNodes,
             " trie nodes; use fewer or shorter tokens.");
    }
    while (slot >= nodes_.size()) nodes_.push_back(kFree);
  }

  const Vocab& vocab_;
  const Alphabet& alphabet_;
  std::vector<Trie::Node> nodes_;
  std::vector<Subtree> pending_;
  std::vector<Symbol> labels_;
  size_t first_free_;
  size_t search_from_;
  size_t highest_base_ = 0;
};

}  // namespace

Trie::Trie(const Vocab& vocab, const Alphabet& alphabet)
    : nodes_(Builder(vocab, alphabet).Build()) {
  const std::string_view indicator = vocab.options().suffix_indicator;
  for (size_t pos = 0; pos < indicator.size();) {
    const auto [code, size] = utf8::Decode(indicator, pos);
    pos += size;
    const uint32_t child = nodes_[suffix_root_].base + alphabet.SymbolOf(code);
    const uint32_t childless = nodes_.size() - 1;
    suffix_root_ = nodes_[child].parent == suffix_root_ ? child : childless;
  }
}

}  // namespace bertprep
