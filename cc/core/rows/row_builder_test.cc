#include "cc/core/rows/row_builder.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "cc/core/base/random.h"
#include "cc/core/tokenizer/reference_tokenizer.h"
#include "cc/core/tokenizer/tokenizer_testing.h"

namespace bertprep {
namespace {

// The reference result: tokenizes every text in full, and trims afterwards.
std::vector<std::vector<int32_t>> PlainRow(const ReferenceTokenizer& reference,
                                           TextBatch segments, size_t row,
                                           const RowBuilder::Options& options) {
  std::vector<std::vector<int32_t>> ids;
  std::vector<int64_t> lengths;
  for (const SegmentTexts& segment : segments) {
    Pieces pieces;
    for (const auto text : segment[row]) reference.Tokenize(text, pieces);
    ids.emplace_back(pieces.ids.span().begin(), pieces.ids.span().end());
    lengths.push_back(std::ssize(ids.back()));
  }
  Trim(options.trim, options.budget, lengths);
  for (size_t i = 0; i < ids.size(); ++i) ids[i].resize(lengths[i]);
  return ids;
}

// The texts have from one to hundreds of bytes for each piece, so the builder's
// estimates of how much to read are often wrong.
TEST(RowBuilderTest, KeepsWhatTrimmingWholeTextsWould) {
  constexpr size_t kRows = 150;
  Random random(5);
  const CompiledVocab compiled(RandomVocab("keep_special_tokens 1\n", random));
  const ReferenceTokenizer reference(compiled.vocab);
  std::vector<int64_t> word_splits = {0};
  while (word_splits.size() <= kRows) {
    word_splits.push_back(word_splits.back() +
                          static_cast<int64_t>(random.Below(4)));
  }
  std::vector<std::string> texts(2 * kRows + word_splits.back());
  for (std::string& text : texts) text = RandomText(random, 100);
  const auto first = texts.begin();
  const std::vector<SegmentTexts> segments = {
      {{first, first + kRows}},
      {{first + 2 * kRows, texts.end()}, word_splits},
      {{first + kRows, first + 2 * kRows}}};

  using enum TrimStrategy;
  for (const auto trim :
       {kRoundRobin, kWaterfall, kShrinkLongest, kLongestFirst}) {
    for (const int64_t budget : {0, 7, 24}) {
      const TextBatch batch = TextBatch(segments).first(random.Below(2) + 2);
      const RowBuilder::Options options = {trim, budget};
      RowBuilder builder(compiled, batch, {0, 3, kRows}, options);
      for (size_t row = 3; row < kRows; ++row) {
        ASSERT_TRUE(std::ranges::equal(builder.Build(row),
                                       PlainRow(reference, batch, row, options),
                                       std::ranges::equal))
            << "row " << row << ", budget " << budget;
      }
    }
  }
}

}  // namespace
}  // namespace bertprep
