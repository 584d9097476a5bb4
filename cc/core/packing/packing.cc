#include "cc/core/packing/packing.h"

#include <algorithm>
#include <utility>

#include "cc/core/base/error.h"
#include "cc/core/rows/mask.h"
#include "cc/core/rows/row_builder.h"

namespace bertprep {
namespace {

Strategy ParseStrategy(std::string_view name) {
  if (name == "next_sentence") return Strategy::kNextSentence;
  if (name == "full_sentences") return Strategy::kFullSentences;
  if (name == "doc_sentences") return Strategy::kDocSentences;
  if (name == "blocks") return Strategy::kContiguous;
  if (name == "lines") return Strategy::kLines;
  if (name == "sentence_order") return Strategy::kSentenceOrder;
  if (name == "packed") return Strategy::kBestFit;
  Refuse("strategy=", Quoted(name), R"( is unknown; use "next_sentence", )",
         R"("full_sentences", "doc_sentences", "blocks", "lines", )",
         R"("sentence_order" or "packed".)");
}

// Fills single-segment examples of up to `budget` ids, one after another.
class Filler {
 public:
  explicit Filler(size_t budget) : budget_(budget) {}

  bool is_empty() const { return used_ == 0; }
  size_t room() const { return budget_ - used_; }

  // Adds text to the current example. What does not fit starts further
  // examples.
  void AddText(Run ids) {
    examples_.kept_count += ids.size;
    while (ids.size > 0) {
      if (room() == 0) EndExample();
      const size_t count = std::min(ids.size, room());
      Add(ids.First(count));
      ids = ids.After(count);
    }
  }

  // Adds `ids` to the current example, which must have room for them.
  void Add(Run ids) {
    examples_.Append(ids);
    used_ += ids.size;
  }

  void EndExample() {
    if (std::exchange(used_, 0) > 0) examples_.EndSegment();
  }

  ExampleRuns Finish() && {
    EndExample();
    return std::move(examples_);
  }

 private:
  const size_t budget_;
  size_t used_ = 0;
  ExampleRuns examples_{1};
};

}  // namespace

PackOptions::PackOptions(std::string_view strategy_name, int64_t max_seq_length,
                         double short_seq_rate, bool separates_blocks)
    : strategy(ParseStrategy(strategy_name)),
      segment_count(strategy == Strategy::kNextSentence ||
                            strategy == Strategy::kSentenceOrder
                        ? 2
                        : 1),
      short_seq_rate(short_seq_rate),
      separates_blocks(separates_blocks) {
  CheckRate("short_seq_rate", short_seq_rate);
  const size_t special_count = RowTemplate().SpecialCount(segment_count);
  if (std::cmp_less(max_seq_length, special_count + segment_count)) {
    Refuse("max_seq_length=", max_seq_length,
           " leaves no room for text beside [CLS] and [SEP]; use ",
           special_count + segment_count, " or more.");
  }
  RowOptions{max_seq_length}.Check(segment_count);
  budget = max_seq_length - special_count;
}

ExampleRuns PackSentences(const TokenizedGroup& group,
                          std::span<const size_t> order, size_t budget,
                          bool goes_on) {
  Filler filler(budget);
  for (const size_t index : order) {
    const Sentences document = group[index];
    for (size_t i = 0; i < document.size();) {
      const Run sentence = document.Ids(i, i + 1);
      const size_t gap = i == 0 && goes_on ? kSep.size : 0;
      if (gap + sentence.size > filler.room()) filler.EndExample();
      if (gap > 0 && !filler.is_empty()) filler.Add(kSep);
      // A sentence that is longer than a whole example is cut.
      const size_t count =
          std::max<size_t>(1, document.CountFitting(i, filler.room()));
      filler.AddText(document.Ids(i, i + count));
      i += count;
    }
    if (!goes_on) filler.EndExample();
  }
  return std::move(filler).Finish();
}

ExampleRuns PackContiguous(const TokenizedGroup& group,
                           std::span<const size_t> order, size_t budget,
                           bool separates) {
  Filler filler(budget);
  for (const size_t index : order) {
    const Sentences document = group[index];
    if (separates && !filler.is_empty() && filler.room() > 0) filler.Add(kSep);
    filler.AddText(document.Ids(0, document.size()));
  }
  return std::move(filler).Finish();
}

ExampleRuns PackLines(const TokenizedGroup& group,
                      std::span<const size_t> order, size_t budget) {
  Filler filler(budget);
  for (const size_t index : order) {
    const Sentences document = group[index];
    for (size_t i = 0; i < document.size(); ++i) {
      const Run line = document.Ids(i, i + 1);
      filler.AddText(line.First(std::min(line.size, budget)));
      filler.EndExample();
    }
  }
  return std::move(filler).Finish();
}

}  // namespace bertprep
