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
  int64_t occurrences = count;  // Another number if its source has a weight.
};

// How often a character begins a word, and how often it stands inside one.
struct CharacterCount {
  int64_t first = 0;
  int64_t inner = 0;
};
using CharacterCounts = std::map<char32_t, CharacterCount>;

// How often each normalized word occurs. Counts are exact, so no result depends
// on the order of the texts.
class WordCounts {
 public:
  // Counts the words that `vocab` would have to look up.
  explicit WordCounts(Vocab vocab) : vocab_(std::move(vocab)), added_(vocab_) {}

  void AddTexts(std::span<const std::string_view> texts, size_t threads = 1);

  // Removes all words, and returns them as lines in `count` parts. A word
  // always goes to the same part, so parts can be summed one at a time.
  std::vector<std::string> TakeLines(size_t count);
  void AddLines(std::string_view lines);

  // Adds the lines of one source of a mixture, in which each occurrence counts
  // `weight` times. A table has such lines alone, or none.
  void AddWeightedLines(std::string_view lines, double weight);

  // Forgets the rarest words, but not their characters, until the rest have at
  // most `max_bytes`. Call it only when the words so far can occur no more.
  void KeepCommonest(size_t max_bytes);

  // Commonest first, and then by their bytes. Valid until the next change.
  std::vector<CountedWord> Sorted() const;
  CharacterCounts Characters() const;

  bool empty() const { return counts_.empty() && forgotten_.empty(); }
  const VocabOptions& options() const { return vocab_.options(); }
  // How many occurrences were left out for passing `max_chars_per_word`.
  int64_t too_long_count() const { return too_long_count_; }
  size_t MemoryBytes() const;

 private:
  using Rank =
      std::pair<int64_t, std::string>;  // Minus the count, and the text.

  using Runs = std::unordered_map<std::string_view, int64_t>;

  void AddRuns(const Runs& runs, std::mutex& mutex);
  void Add(const std::string& word, int64_t count);

  Vocab vocab_;
  AddedTokens added_;
  std::unordered_map<std::string, int64_t> counts_;
  std::unordered_map<std::string, int64_t> occurrences_;  // With weights.
  size_t word_bytes_ = 0;
  CharacterCounts forgotten_;
  // The first word forgotten. All after it go too, whenever they come.
  std::optional<Rank> cutoff_;
  int64_t too_long_count_ = 0;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_LEARNING_WORD_COUNTS_H_
