#ifndef BERTPREP_CC_CORE_LEARNING_WORD_COUNTS_H_
#define BERTPREP_CC_CORE_LEARNING_WORD_COUNTS_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "cc/core/text/word_splitter.h"
#include "cc/core/vocab/vocab.h"

namespace bertprep {

struct CountedWord {
  std::string_view text;
  int64_t count;
  // The unweighted count. It differs from `count` if the word's source has a
  // mixture weight.
  int64_t occurrences = count;
};

// How often a character begins a word, and how often it occurs later in one.
struct CharacterCount {
  int64_t first = 0;
  int64_t inner = 0;
};
using CharacterCounts = std::map<char32_t, CharacterCount>;

// Counts how often each normalized word occurs. The counts are exact, so they
// do not depend on the order of the texts.
class WordCounts {
 public:
  // Words are normalized and split by the options and added tokens of `vocab`.
  explicit WordCounts(Vocab vocab) : vocab_(std::move(vocab)), added_(vocab_) {}

  void AddTexts(std::span<const std::string_view> texts, size_t threads = 1);

  // Removes all words, and returns them as lines of "count word" in `count`
  // hash partitions, for spilling to disk. A word always goes to the same
  // partition, so partitions can be summed one at a time.
  std::vector<std::string> TakeLines(size_t count);
  // Adds counts in the format of `TakeLines`.
  void AddLines(std::string_view lines);

  // Adds counts in the format of `TakeLines` from one source of a mixture,
  // whose occurrences each count `weight` times. Do not mix it with unweighted
  // counts.
  void AddWeightedLines(std::string_view lines, double weight);

  // Drops the rarest words until the text of the others totals at most
  // `max_bytes`. Their characters stay counted. Call it only when the counts of
  // the words so far are final.
  void KeepCommonest(size_t max_bytes);

  // Returns the words by descending count, and then by their bytes. The views
  // are valid until the counts next change.
  std::vector<CountedWord> Sorted() const;
  CharacterCounts Characters() const;

  bool empty() const { return counts_.empty() && forgotten_.empty(); }
  const VocabOptions& options() const { return vocab_.options(); }
  // How many occurrences were ignored because the word exceeds the length
  // limit.
  int64_t too_long_count() const { return too_long_count_; }
  size_t MemoryBytes() const;

 private:
  // The negated count and the text, so that common words sort first.
  using SortKey = std::pair<int64_t, std::string>;

  using Runs = std::unordered_map<std::string_view, int64_t>;

  void AddRuns(const Runs& runs, std::mutex& mutex);
  void Add(const std::string& word, int64_t count);

  Vocab vocab_;
  AddedTokens added_;
  std::unordered_map<std::string, int64_t> counts_;
  // The unweighted counts. Only `AddWeightedLines` fills it.
  std::unordered_map<std::string, int64_t> occurrences_;
  size_t word_bytes_ = 0;
  // The characters of the words that `KeepCommonest` has dropped.
  CharacterCounts forgotten_;
  // The commonest word dropped so far. Words that sort after it are dropped
  // too, even if they are added later.
  std::optional<SortKey> cutoff_;
  int64_t too_long_count_ = 0;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_LEARNING_WORD_COUNTS_H_
