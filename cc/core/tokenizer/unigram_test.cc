#include <gtest/gtest.h>

#include <cmath>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "cc/core/tokenizer/unigram_testing.h"

namespace bertprep {
namespace {

// Returns the reference's pieces of `text`, separated by spaces. It also checks
// that every back end agrees.
std::string UnigramPieces(const UnigramSketch& sketch,
                          const std::string& text) {
  const CompiledVocab compiled(sketch.Serialized());
  const ReferenceTokenizer reference(compiled.vocab);
  EXPECT_EQ(Expectation(compiled, reference, {&text, 1}).DiffersOnBatch(), "");
  Pieces pieces;
  reference.Tokenize(text, pieces);
  std::string shown;
  for (const int32_t id : pieces.ids.span()) {
    shown.append(shown.empty() ? "" : " ").append(compiled.vocab.token(id));
  }
  return shown;
}

UnigramSketch SmallUnigram() {
  return {.pieces = {{"<unk>", 0},
                     {"▁", -1},
                     {"a", -2},
                     {"b", -2},
                     {"aa", -3},
                     {"ab", -5},
                     {"▁b", -4},
                     {"<s>", 0}}};
}

TEST(Unigram, BestSumBeatsTheLongestPiece) {
  EXPECT_EQ(UnigramPieces(SmallUnigram(), "ab b"), "▁ a b ▁ b");
}

TEST(Unigram, EarlierStartWinsATie) {
  EXPECT_EQ(UnigramPieces(SmallUnigram(), "aaa"), "▁ a aa");
}

TEST(Unigram, UnknownCharactersAreFusedWithinAWord) {
  EXPECT_EQ(UnigramPieces(SmallUnigram(), "xyax y<unk>"),
            "▁ <unk> a <unk> ▁ <unk>");
}

TEST(Unigram, UnknownTextFallsBackOnlyIfAllItsBytesHaveTokens) {
  UnigramSketch sketch = SmallUnigram();
  sketch.AddBytePieces();
  // Remove the byte tokens from 0xF0 on, one of which an emoji needs.
  sketch.pieces.resize(sketch.pieces.size() - 16);
  EXPECT_EQ(UnigramPieces(sketch, "éax😀"), "▁ <0xC3> <0xA9> a <unk>");
}

TEST(Unigram, SpecialTokenThatIsSplitAsTextIsNoPieceEither) {
  UnigramSketch sketch = SmallUnigram();
  sketch.options = "added 7 special\n";
  EXPECT_EQ(UnigramPieces(sketch, "a<s>"), "▁ a <unk>");
  sketch.options += "keep_special_tokens 1\n";
  EXPECT_EQ(UnigramPieces(sketch, "a<s>"), "▁ a <s>");
}

TEST(Unigram, FirstPieceOfALongWordMayDependOnItsLastLetter) {
  const std::string word(20000, 'a');
  EXPECT_TRUE(UnigramPieces(SmallUnigram(), word).starts_with("▁ aa "));
  EXPECT_TRUE(UnigramPieces(SmallUnigram(), word + 'a').starts_with("▁ a "));
}

TEST(Unigram, LongWordsWhosePathsNeverMeetAgreeWithTheReference) {
  UnigramSketch sketch = SmallUnigram();
  sketch.pieces.emplace_back("bbb", -1);
  sketch.added = {"z"};
  sketch.options = "added 9 normalized\n";
  const CompiledVocab compiled(sketch.Serialized());
  const std::string as(20001, 'a');
  const std::string bs(20002, 'b');
  const std::vector<std::string> texts = {as + bs + as, bs + "za",
                                          as + "\u2028a", bs + 'x' + bs};
  const Expectation expectation(compiled, ReferenceTokenizer(compiled.vocab),
                                texts);
  EXPECT_EQ(expectation.DiffersOnBatch(), "");
  EXPECT_FALSE(Tokenizer(compiled).Decides(std::string(100000, 'a'), 5));
}

TEST(Unigram, ReadingStopsInsideALongWordOnceTheRowIsFull) {
  const CompiledVocab compiled(SmallUnigram().Serialized());
  std::string word;
  while (word.size() < 1'000'000) word += "aab";
  Pieces pieces;
  EXPECT_LT(Tokenizer(compiled).Tokenize(word, pieces, 100), 10'000U);
  EXPECT_EQ(pieces.size(), 100U);
}

TEST(Unigram, ModelThatIsNotWholeIsRefused) {
  const auto compile = [](const std::string& piece, double score) {
    UnigramSketch sketch = SmallUnigram();
    sketch.pieces.emplace_back(piece, score);
    const CompiledVocab compiled(sketch.Serialized());
  };
  EXPECT_THROW(compile("c", NAN), std::invalid_argument);
  EXPECT_THROW(compile("c", -INFINITY), std::invalid_argument);
  EXPECT_THROW(compile(std::string(1025, 'c'), -1), std::invalid_argument);
  EXPECT_NO_THROW(compile(std::string(1024, 'c'), 1e30));
}

TEST(Unigram, EveryBackEndAgreesWithTheReference) {
  for (int seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const CompiledVocab compiled(RandomUnigram(random));
    std::vector<std::string> texts(100);
    for (std::string& text : texts) text = RandomUnigramText(random);
    texts.push_back(RandomUnigramText(random, 6000));
    const Expectation expectation(compiled, ReferenceTokenizer(compiled.vocab),
                                  texts);
    EXPECT_EQ(expectation.DiffersOnBatch(), "");
    EXPECT_EQ(expectation.DiffersOnStarts(random.Below(60)), "");
    EXPECT_EQ(expectation.DiffersOnEach(random.Below(20)), "");
  }
}

TEST(Unigram, WordTableCountsOnceInTheMemory) {
  // The word table takes these 13-byte words only if the space before each is
  // dropped. All the other tables are the same either way.
  UnigramSketch sketch = SmallUnigram();
  for (int i = 1000; i < 2000; ++i)
    sketch.pieces.emplace_back("▁abababab-" + std::to_string(i), -1);
  sketch.metaspace = "001";
  const CompiledVocab without_words(sketch.Serialized());
  sketch.metaspace = "101";
  const CompiledVocab with_words(sketch.Serialized());
  const size_t growth = with_words.model->words().MemoryBytes() -
                        without_words.model->words().MemoryBytes();
  ASSERT_GT(growth, 0);
  EXPECT_EQ(with_words.MemoryBytes() - without_words.MemoryBytes(), growth);
}

}  // namespace
}  // namespace bertprep
