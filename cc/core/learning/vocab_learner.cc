#include "cc/core/learning/vocab_learner.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <queue>
#include <utility>

#include "cc/core/base/utf8.h"
#include "cc/core/text/word_splitter.h"

namespace bertprep {
namespace {

// The budget of pieces grows by this factor each round. A smaller factor takes
// longer, and saves less than one token in a thousand.
constexpr size_t kGrowth = 4;
constexpr size_t kFirstBudget = 64;
constexpr size_t kFullRounds = 2;

// A candidate in a priority queue. Ties go to the lower id, which depends only
// on the words, so the result is deterministic.
struct Ranked {
  int64_t score;
  Candidates::Id id;

  bool operator<(const Ranked& other) const {
    return score != other.score ? score < other.score : id > other.id;
  }
};

}  // namespace

VocabLearner::VocabLearner(const WordCounts& counts,
                           std::vector<std::string> reserved, size_t size,
                           bool is_base)
    : suffix_indicator_(counts.options().suffix_indicator),
      reserved_(reserved.begin(), reserved.end()),
      fixed_tokens_(std::move(reserved)),
      least_full_size_(fixed_tokens_.size()),
      candidates_(counts.Sorted()),
      segmentation_(candidates_) {
  AddAlphabet(counts, size);
  if (fixed_tokens_.size() >= size) return;
  for (Candidates::Id id = 0; is_base && id < candidates_.pieces().size();
       ++id) {
    if (reserved_.contains(TokenOf(id))) segmentation_.Toggle(id);
  }
  budgets_.assign(kFullRounds, std::min(size - fixed_tokens_.size(),
                                        candidates_.pieces().size()));
  while (budgets_.back() > kFirstBudget)
    budgets_.push_back(budgets_.back() / kGrowth);
}

// Adds the single characters, commonest first. If there is room, a letter gets
// both its forms ("a" and "##a"), even if the corpus has only one.
void VocabLearner::AddAlphabet(const WordCounts& counts, size_t size) {
  std::vector<std::pair<int64_t, std::string>> forms;
  for (const auto& [code, count] : counts.Characters()) {
    std::string character;
    utf8::Append(code, character);
    forms.emplace_back(count.first, character);
    if (RoleOf(code, counts.options()) == WordRole::kLetter) {
      forms.emplace_back(count.inner, suffix_indicator_ + character);
    }
  }
  std::ranges::stable_sort(forms, std::greater(),
                           [](const auto& form) { return form.first; });
  for (auto& [count, token] : forms) {
    if (reserved_.contains(token)) continue;
    if (count > 0) ++least_full_size_;
    if (fixed_tokens_.size() < size) fixed_tokens_.push_back(std::move(token));
  }
}

void VocabLearner::RunRound() {
  if (budgets_.empty()) return;
  const size_t budget = budgets_.back();
  budgets_.pop_back();
  MoveTowards(budget + budget / 4);
  if (piece_count_ > budget) MoveTowards(budget);
}

// Adds or drops pieces, one at a time, until `count` are chosen. Each change
// alters what other pieces save, so the head of the queue is scored again, and
// is pushed back if it is no longer the best (lazy greedy).
void VocabLearner::MoveTowards(size_t count) {
  const bool adds = piece_count_ < count;
  const auto rank = [&](Candidates::Id id) {
    return Ranked{segmentation_.Saving(id) * (adds ? 1 : -1), id};
  };
  std::vector<Ranked> ranks;
  for (Candidates::Id id = 0; id < candidates_.pieces().size(); ++id) {
    if (segmentation_.IsChosen(id) != adds) ranks.push_back(rank(id));
  }
  std::priority_queue queue(std::less<>(), std::move(ranks));
  while (piece_count_ != count && !queue.empty()) {
    const Ranked best = rank(queue.top().id);
    queue.pop();
    if (!queue.empty() && best < queue.top()) {
      queue.push(best);
    } else if (reserved_.contains(TokenOf(best.id))) {
      // A reserved token is never dropped, and does not count against the
      // budget.
      if (adds) segmentation_.Toggle(best.id);
    } else {
      segmentation_.Toggle(best.id);
      piece_count_ += adds ? 1 : -1;
    }
  }
}

std::vector<std::string> VocabLearner::Tokens() const {
  std::vector<Ranked> chosen;
  for (Candidates::Id id = 0; id < candidates_.pieces().size(); ++id) {
    if (segmentation_.IsChosen(id)) {
      chosen.push_back({segmentation_.Saving(id), id});
    }
  }
  std::ranges::sort(chosen, [](Ranked a, Ranked b) { return b < a; });
  std::vector<std::string> tokens = fixed_tokens_;
  for (const Ranked& piece : chosen) {
    std::string token = TokenOf(piece.id);
    if (!reserved_.contains(token)) tokens.push_back(std::move(token));
  }
  return tokens;
}

std::string VocabLearner::TokenOf(Candidates::Id id) const {
  const Candidates::Piece& piece = candidates_.pieces()[id];
  return (piece.starts_word ? "" : suffix_indicator_) +
         candidates_.Spelling(piece);
}

}  // namespace bertprep
