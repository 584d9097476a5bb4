#include "cc/core/learning/word_counts.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <functional>
#include <tuple>

#include "cc/core/base/error.h"
#include "cc/core/base/limits.h"
#include "cc/core/base/threads.h"
#include "cc/core/base/utf8.h"

namespace bertprep {
namespace {

// The overhead of a hash map entry: its node, its bucket and malloc's header.
constexpr size_t kBytesAnEntry = 80;
constexpr size_t kMaxHeldRuns = size_t{1} << 18;
constexpr size_t kMaxHeldWords = size_t{1} << 12;

// Calls `body` on each run: the raw bytes between spaces and line feeds.
// Normalization never depends on text beyond those separators.
template <typename Body>
void ForEachRun(std::string_view text, Body body) {
  const auto is_break = [](char c) { return c == ' ' || c == '\n'; };
  for (const auto* begin = text.begin(); begin != text.end();) {
    const auto* const end = std::find_if(begin, text.end(), is_break);
    if (end != begin) body(std::string_view(begin, end));
    begin = std::find_if_not(end, text.end(), is_break);
  }
}

// Calls `body` on each normalized word of `run`, which is raw text between
// spaces. Skips added tokens.
template <typename Body>
void ForEachWord(std::string_view run, const AddedTokens& added,
                 WordSplitter& splitter, Body body) {
  TokenFinder::Cursor cursor;
  for (size_t pos = 0; pos < run.size();) {
    const auto kept = added.typed.Next(run, cursor);
    splitter.Start(run, Extent::Of(pos, kept ? kept->begin : run.size()));
    while (const Word* word = splitter.Next()) {
      if (word->added_id == kNoId) body(*word);
    }
    pos = kept ? kept->end : run.size();
  }
}

template <typename Body>
void ForEachCountedLine(std::string_view lines, Body body) {
  while (!lines.empty()) {
    const size_t space = lines.find(' ');
    const size_t end = lines.find('\n', space);
    int64_t count = 0;
    std::from_chars(lines.begin(), lines.end(), count);
    if (end == std::string_view::npos || end == space + 1 || count <= 0) {
      Refuse("the word counts are damaged at ", Quoted(lines), ".");
    }
    body(std::string(lines.substr(space + 1, end - space - 1)), count);
    lines.remove_prefix(end + 1);
  }
}

void CountCharacters(CountedWord word, CharacterCounts& out) {
  for (size_t pos = 0; pos < word.text.size();) {
    const auto [code, size] = utf8::Decode(word.text, pos);
    (pos == 0 ? out[code].first : out[code].inner) += word.count;
    pos += size;
  }
}

}  // namespace

void WordCounts::AddTexts(std::span<const std::string_view> texts,
                          size_t threads) {
  std::mutex mutex;
  // Most runs (the text between spaces) repeat, so count them raw first and
  // normalize each only once.
  Division(texts.size(), threads, /*max_portions_a_thread=*/1)
      .Run([&](Portion portion) {
        Runs runs;
        for (size_t i = portion.begin; i < portion.end; ++i) {
          CheckTextSize(texts[i].size());
          ForEachRun(texts[i], [&](std::string_view run) {
            ++runs[run];
            if (runs.size() == kMaxHeldRuns)
              AddRuns(std::exchange(runs, {}), mutex);
          });
        }
        AddRuns(runs, mutex);
      });
}

std::vector<std::string> WordCounts::TakeLines(size_t count) {
  std::vector<std::string> portions(count);
  // Extract entries one at a time, so that the lines reuse their memory.
  while (!counts_.empty()) {
    const auto entry = counts_.extract(counts_.begin());
    portions.at(std::hash<std::string>()(entry.key()) % count) +=
        std::to_string(entry.mapped()) + ' ' + entry.key() + '\n';
  }
  word_bytes_ = 0;
  return portions;
}

void WordCounts::AddLines(std::string_view lines) {
  ForEachCountedLine(
      lines, [&](const std::string& word, int64_t count) { Add(word, count); });
}

void WordCounts::AddWeightedLines(std::string_view lines, double weight) {
  ForEachCountedLine(lines, [&](const std::string& word, int64_t count) {
    Add(word, std::max<int64_t>(
                  1, std::llround(static_cast<double>(count) * weight)));
    occurrences_[word] += count;
  });
}

void WordCounts::KeepCommonest(size_t max_bytes) {
  if (word_bytes_ <= max_bytes && !cutoff_) return;
  for (auto words = Sorted(); !words.empty(); words.pop_back()) {
    const CountedWord word = words.back();
    SortKey key(-word.count, word.text);
    if (!cutoff_ || key < *cutoff_) {
      if (word_bytes_ <= max_bytes) break;
      cutoff_ = key;
    }
    CountCharacters(word, forgotten_);
    word_bytes_ -= word.text.size();
    counts_.erase(key.second);
  }
}

std::vector<CountedWord> WordCounts::Sorted() const {
  std::vector<CountedWord> words;
  words.reserve(counts_.size());
  for (const auto& [text, count] : counts_) {
    const auto seen = occurrences_.find(text);
    words.push_back(
        {text, count, seen == occurrences_.end() ? count : seen->second});
  }
  std::ranges::sort(words, {}, [](const CountedWord& word) {
    return std::tuple(-word.count, word.text);
  });
  return words;
}

CharacterCounts WordCounts::Characters() const {
  CharacterCounts characters = forgotten_;
  for (const auto& [text, count] : counts_) {
    CountCharacters({text, count}, characters);
  }
  return characters;
}

size_t WordCounts::MemoryBytes() const {
  return counts_.size() * kBytesAnEntry + word_bytes_;
}

// Normalizes `runs`, the counted strings between spaces, and adds their words.
// It takes `mutex` only to add a few thousand words at a time, so threads
// normalize in parallel.
void WordCounts::AddRuns(const Runs& runs, std::mutex& mutex) {
  std::vector<std::pair<std::string, int64_t>> words;
  int64_t too_long_count = 0;
  const auto add_words = [&] {
    const std::scoped_lock lock(mutex);
    for (const auto& [word, count] : words) Add(word, count);
    too_long_count_ += std::exchange(too_long_count, 0);
    words.clear();
  };
  WordSplitter splitter(options(), added_);
  for (const auto& run : runs) {
    ForEachWord(run.first, added_, splitter, [&](const Word& word) {
      if (word.too_long) {
        too_long_count += run.second;
        return;
      }
      std::string& spelling = words.emplace_back("", run.second).first;
      for (const Char& c : word.chars) utf8::Append(c.code, spelling);
      if (words.size() == kMaxHeldWords) add_words();
    });
  }
  add_words();
}

void WordCounts::Add(const std::string& word, int64_t count) {
  const auto [entry, is_new] = counts_.try_emplace(word, 0);
  entry->second += count;
  if (is_new) word_bytes_ += word.size();
}

}  // namespace bertprep
