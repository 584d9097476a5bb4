#include "cc/core/learning/vocab_learner.h"

#include <gtest/gtest.h>

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "cc/core/base/random.h"
#include "cc/core/tokenizer/reference_tokenizer.h"

namespace bertprep {
namespace {

std::string RandomWords(Random& random) {
  constexpr std::string_view kParts[] = {"a", "b", "ab", "é", "c", " ", "."};
  std::string text = "a";
  for (size_t size = random.Below(300); size > 0; --size) {
    text += kParts[random.Below(std::size(kParts))];
  }
  return text;
}

WordCounts Count(std::string_view text) {
  WordCounts counts(Vocab("bertprep-vocab 1\n\na\n"));
  counts.AddTexts({&text, 1});
  return counts;
}

TEST(VocabLearnerTest, SpellsItsTextWithDistinctTokensThatFit) {
  Random random(1);
  for (int i = 0; i < 200; ++i) {
    const std::string text = RandomWords(random);
    const size_t size = 10 + random.Below(150);
    VocabLearner learner(Count(text), {"[UNK]"}, size);
    while (learner.rounds_left() > 0) learner.RunRound();
    const std::vector<std::string> tokens = learner.Tokens();
    EXPECT_LE(tokens.size(), size);
    EXPECT_EQ(std::set(tokens.begin(), tokens.end()).size(), tokens.size());

    std::string serialized = "bertprep-vocab 1\nunk_id 0\n\n";
    for (const std::string& token : tokens) serialized += token + '\n';
    const Vocab vocab(serialized);
    Pieces pieces;
    ReferenceTokenizer(vocab).Tokenize(text, pieces);
    for (const int32_t id : pieces.ids.span()) ASSERT_NE(id, 0) << text;
  }
}

TEST(SegmentationTest, DependsOnTheChoiceAndNotOnTheWayThere) {
  Random random(2);
  const WordCounts counts = Count(RandomWords(random) + RandomWords(random));
  const Candidates candidates(counts.Sorted());
  const auto count = static_cast<Candidates::Id>(candidates.pieces().size());
  Segmentation wandering(candidates);
  for (int i = 0; i < 1000; ++i) wandering.Toggle(random.Below(count));
  Segmentation direct(candidates);
  for (Candidates::Id id = 0; id < count; ++id) {
    if (wandering.IsChosen(id)) direct.Toggle(id);
  }
  for (Candidates::Id id = 0; id < count; ++id) {
    EXPECT_EQ(wandering.Saving(id), direct.Saving(id)) << id;
  }
}

}  // namespace
}  // namespace bertprep
