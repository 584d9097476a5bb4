#include "cc/core/bpe/bpe.h"

#include <gtest/gtest.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "cc/core/tokenizer/bpe_testing.h"
#include "cc/core/vocab/detokenize.h"

namespace bertprep {
namespace {

// Returns the reference's pieces of `text`, with "|" before each word and ","
// between its pieces. It also checks that every back end agrees.
std::string BpePieces(const BpeSketch& sketch, const std::string& text) {
  const CompiledVocab compiled(sketch.Serialized());
  const ReferenceTokenizer reference(compiled.vocab);
  EXPECT_EQ(Expectation(compiled, reference, {&text, 1}).DiffersOnBatch(), "");
  Pieces pieces{.with_origins = true};
  reference.Tokenize(text, pieces);
  std::string shown;
  for (size_t i = 0; i < pieces.size(); ++i) {
    shown += pieces.origins.span()[i].starts_word ? '|' : ',';
    AppendTokenBytes(compiled.vocab, pieces.ids.span()[i], shown);
  }
  return shown;
}

void ExpectBpeAgrees(const std::string& serialized,
                     const std::vector<std::string>& texts, size_t reach,
                     size_t limit) {
  const CompiledVocab compiled(serialized);
  const Expectation expectation(compiled, ReferenceTokenizer(compiled.vocab),
                                texts);
  EXPECT_EQ(expectation.DiffersOnBatch(), "");
  EXPECT_EQ(expectation.DiffersOnStarts(reach), "");
  EXPECT_EQ(expectation.DiffersOnEach(limit), "");
}

TEST(Bpe, LowestRankMergesFirstAndThenTheLeftmost) {
  BpeSketch sketch = BpeSketch::OnBytes();
  sketch.AddMerge("b", "c");
  sketch.AddMerge("a", "b");
  sketch.AddMerge("a", "a");
  EXPECT_EQ(BpePieces(sketch, "abc.aaa"), "|a,bc|.|aa,a");
}

TEST(Bpe, WordsAreThoseOfThePatternOfGpt2) {
  const BpeSketch sketch = BpeSketch::OnBytes();
  EXPECT_EQ(BpePieces(sketch, "I'llo 's!'t4\n\nb  "),
            "|I|',l,l|o| ,'|s|!,'|t|4|\n|\n|b| , ");
}

TEST(Bpe, ByteThatIsNotUtf8IsReadAsTheReplacementCharacter) {
  for (const BpeSketch& sketch :
       {BpeSketch::OnBytes(), BpeSketch::OnCharacters(/*has_fallback=*/true)}) {
    EXPECT_EQ(BpePieces(sketch, "a\xe2\x80 \xff"),
              BpePieces(sketch, "a\uFFFD\uFFFD \uFFFD"));
  }
}

TEST(Bpe, UnknownCharactersAreFusedOnlyIfTheModelSaysSo) {
  BpeSketch sketch = BpeSketch::OnCharacters(/*has_fallback=*/false);
  EXPECT_EQ(BpePieces(sketch, "xy z"), "| ,<unk>,<unk>| ,<unk>");
  sketch.options += "fuse_unknown 1\n";
  EXPECT_EQ(BpePieces(sketch, "xy z"), "| ,<unk>| ,<unk>");
}

// Each pair merges before the pair to its left, so the parity of the word's
// length decides whether its first character stays unmerged.
TEST(Bpe, EndOfALongWordMayChangeItsStart) {
  BpeSketch sketch = BpeSketch::OnCharacters(/*has_fallback=*/false);
  std::vector<std::string> letters(Bpe::kChunkSize + 101);
  for (size_t i = 0; i < letters.size(); ++i)
    utf8::Append(U'一' + i, letters[i]);
  for (size_t i = letters.size() - 1; i > 0; --i)
    sketch.AddMerge(letters[i - 1], letters[i]);
  std::string word;
  for (const std::string& letter : letters) word += letter;
  word += std::string(Window::kCapacity, '.');
  ExpectBpeAgrees(sketch.Serialized(), {word, word.substr(3)}, 100, 2);
}

TEST(Bpe, RowsStopReadingOnceTheyAreFull) {
  BpeSketch sketch = BpeSketch::OnBytes();
  sketch.AddMerge("a", "a");
  const CompiledVocab compiled(sketch.Serialized());
  for (const std::string_view part :
       {"word ", "a", "中", "中。", " ", "\xff"}) {
    std::string text;
    while (text.size() < size_t{64} * Window::kCapacity) text += part;
    Pieces pieces;
    EXPECT_LT(Tokenizer(compiled).Tokenize(text, pieces, 10), 4000U);
    EXPECT_EQ(pieces.size(), 10U);
  }
}

TEST(Bpe, WordsThatWereSplitApartGetASpaceAndAreRememberedApart) {
  BpeSketch sketch = BpeSketch::OnBytes();
  sketch.AddToken("ab", " normalized");
  const CompiledVocab compiled(sketch.Serialized());
  const auto ids_of = [&](std::string_view text, bool is_word) {
    Tokenizer tokenizer(compiled);
    if (is_word) tokenizer.TakeTextsAsWords();
    Pieces pieces;
    tokenizer.Tokenize(text, pieces);
    return std::vector(pieces.ids.span().begin(), pieces.ids.span().end());
  };
  EXPECT_EQ(ids_of(" abc", false), (std::vector<int32_t>{' ', 256, 'c'}));
  EXPECT_EQ(ids_of("abc", true), (std::vector<int32_t>{256, ' ', 'c'}));
}

TEST(Bpe, DecodingGivesOneReplacementForACharacterThatIsCutShort) {
  const Vocab vocab(BpeSketch::OnBytes().Serialized());
  const std::vector<int32_t> ids = {0xF0, 0x9F, 0x98, 'a',
                                    0xE0, 0x80, 0xC3, 0xA9};
  std::string text;
  Detokenize<int32_t>(vocab, ids, {}, text);
  EXPECT_EQ(text, "\uFFFDa\uFFFD\uFFFDé");
}

TEST(Bpe, DamagedVocabularyIsRefused) {
  BpeSketch sketch = BpeSketch::OnBytes();
  sketch.AddMerge("a", "b");
  const std::string whole = sketch.Serialized();
  const auto with = [&](std::string_view part, std::string_view other) {
    return std::string(whole).replace(whole.find(part), part.size(), other);
  };
  for (const std::string& damaged :
       {whole.substr(0, whole.size() - 1), whole + ' ',
        with("ab\xFF", "ba\xFF"), with("z\xFF", "y\xFF"),
        with("z\xFF", "\x80\xFF"), with("model_size 257", "model_size 256"),
        with("section steps", "section stops"),
        with("model bpe", "model wordpiece")}) {
    EXPECT_THROW(CompiledVocab{damaged}, std::invalid_argument);
  }
}

TEST(BpeAgreement, OnRandomVocabulariesAndTexts) {
  for (uint64_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const std::string serialized = RandomBpe(random);
    std::vector<std::string> texts(200);
    std::string all;
    for (std::string& text : texts) all += text = RandomBpeText(random);
    texts.push_back(all + all);
    ExpectBpeAgrees(serialized, texts, random.Below(60), random.Below(12));
  }
}

// Each text fills one of the window's arrays as far as any can, or is a word
// near a length limit.
TEST(BpeAgreement, OnFullWindows) {
  std::vector<std::string> texts(2 * Window::kMaxExcerpts, "z");
  for (const std::string_view part :
       {"z~", "z ", "z1", "'s'", "\xff ", "😀 ", "e\u0301 ", "中."}) {
    std::string text;
    while (text.size() < Window::kCapacity) text += part;
    for (const int spare : {-3, -2, -1})
      texts.push_back(text.substr(0, Window::kCapacity + spare));
  }
  for (const size_t size : {63, 64, 65, 2100}) texts.emplace_back(size, 'a');
  for (BpeSketch sketch :
       {BpeSketch::OnBytes(), BpeSketch::OnCharacters(/*has_fallback=*/true)}) {
    sketch.AddMerge("a", "a");
    sketch.AddMerge("aa", "aa");
    sketch.options += "prefix_space 1\n";
    ExpectBpeAgrees(sketch.Serialized(), texts, 100, 10);
  }
}

// The split cache stores ids above 16 bits in a different layout.
TEST(BpeAgreement, OnIdsBeyondSixteenBits) {
  BpeSketch sketch = BpeSketch::OnBytes();
  for (int i = 0; i < 1 << 16; ++i) sketch.IdOf("unused " + std::to_string(i));
  Random random(1);
  AddRandomMerges(/*byte_level=*/true, random, sketch);
  std::vector<std::string> texts(300);
  for (std::string& text : texts) text = RandomBpeText(random);
  ExpectBpeAgrees(sketch.Serialized(), texts, 20, 5);
}

TEST(BpeAgreement, OnEveryTabledCharacterAndSomeOthers) {
  std::vector<std::string> texts;
  for (char32_t code = 0; code < unicode::kCodeCount;
       code += code < unicode::kTableSize ? 1 : 257) {
    std::string c;
    utf8::Append(code, c);
    texts.emplace_back("a").append(c).append("  1").append(c) += "\u0323 .";
  }
  BpeSketch sketch = BpeSketch::OnBytes();
  sketch.steps = StepBytes(Step::Kind::kNfc);
  const CompiledVocab compiled(sketch.Serialized());
  EXPECT_EQ(Expectation(compiled, ReferenceTokenizer(compiled.vocab), texts)
                .DiffersOnBatch(),
            "");
}

}  // namespace
}  // namespace bertprep
