#include "cc/core/bpe/bpe.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "cc/core/bpe/pattern.h"
#include "cc/core/bpe/symbols.h"
#include "cc/core/text/character_class.h"
#include "cc/core/vocab/spelling.h"

namespace bertprep {
namespace {

RunRules RulesForBpe(const Vocab& vocab) {
  const VocabOptions& options = vocab.options();
  const bool byte_level = options.byte_level;
  return {
      .cuts = byte_level ? Cuts::kByteLevel : Cuts::kBeforeSpaces,
      .folds_case = byte_level &&
                    Steps(vocab.section("steps")).Has(Step::Kind::kLowercase),
      .trims_space = byte_level && options.trim_offsets,
      .has_hard_starts = options.keeps_first_space || !byte_level,
      .cache_bits = 15};
}

// Calls `take` for each character, and calls `end_stretch` to end the ordinary
// text before each added token and at the end. Stops early if `merger` is full
// or has failed.
template <typename Take, typename EndStretch>
void ForEachChar(MarkedChars& chars, WordMerger& merger, Take take,
                 EndStretch end_stretch) {
  for (auto some = chars.Next(); !some.empty(); some = chars.Next()) {
    for (const Char& c : some) {
      if (merger.is_full() || merger.failed()) return;
      if (c.code < MarkedText::kFirstToken) {
        take(c);
        continue;
      }
      end_stretch();
      merger.TakeToken(c);
    }
  }
  end_stretch();
  merger.EndWord();
}

// Splits `chars` into words by GPT-2's rules, and feeds them to `merger`.
void TakeBytes(MarkedChars& chars, WordMerger& merger) {
  PatternSplitter splitter;
  bool is_at_start = chars.edges().starts;
  // Whether the character that `splitter` is buffering is an inserted prefix
  // space.
  bool is_prefix = false;
  const auto put = [&](Char c, bool starts_word) {
    merger.Take(c, starts_word, std::exchange(is_prefix, false));
  };
  const auto take = [&](Char c) {
    if (std::exchange(is_at_start, false) && chars.adds_prefix &&
        c.code != ' ') {
      splitter.Take({' ', c.extent}, put);
      is_prefix = true;
    }
    splitter.Take(c, put);
  };
  ForEachChar(chars, merger, take, [&] {
    splitter.Finish(put);
    is_at_start = true;
  });
}

}  // namespace

Bpe::Bpe(const Vocab& vocab, const AddedTokens& added, const Backend& backend)
    : RawRunModel(vocab, added, RulesForBpe(vocab)),
      bpe_(vocab),
      merges_(vocab, bpe_) {
  if (!CutsAreSafe()) return;
  if (vocab.options().byte_level) {
    bytes_.emplace(vocab, bpe_, merges_, steps());
  } else {
    characters_.emplace(vocab, bpe_, steps());
  }
  FillWords(backend);
}

// Whether the normalizer and the pre-tokenizer never act across a position at
// which the scan cuts raw text.
bool Bpe::CutsAreSafe() const {
  using enum Step::Kind;
  if (vocab().options().byte_level) {
    return std::ranges::all_of(steps().list(), [](const Step& step) {
      return step.kind == kNfc || step.kind == kLowercase;
    });
  }
  const auto space = steps().PlainOf(' ');
  const Metaspace& metaspace = bpe_.metaspace();
  return metaspace.splits && !metaspace.drops_white_space && space &&
         space->follows == 0 &&
         (space->code == ' ' || space->code == Metaspace::kMark) &&
         std::ranges::none_of(
             std::array{kStripLeft, kStripRight, kPrepend, kCharacterMap},
             [&](Step::Kind kind) { return steps().Has(kind); });
}

// Offers every token to the word table. Ids follow the order of the merges, so
// the commonest tokens come first.
void Bpe::FillWords(const Backend& backend) {
  std::string bytes;
  std::vector<size_t> ends = {0};
  for (int32_t id = 0; id < vocab().model_size(); ++id) {
    AppendTokenBytes(vocab(), id, bytes);
    ends.push_back(bytes.size());
  }
  std::vector<std::string_view> runs;
  runs.reserve(ends.size());
  for (size_t i = 1; i < ends.size(); ++i)
    runs.push_back(
        std::string_view(bytes).substr(ends[i - 1], ends[i] - ends[i - 1]));
  FillWordTable(runs, backend);
}

Model::Fit Bpe::FitFor(const Pieces& out) const {
  return bytes_ || characters_ ? RawRunModel::FitFor(out) : Fit::kNone;
}

bool Bpe::IsStartHard(std::string_view text, size_t pos,
                      bool with_origins) const {
  if (characters_ && pos > 0)
    return bpe_.metaspace().prefix == Metaspace::Prefix::kFirst;
  return vocab().options().keeps_first_space && with_origins && pos == 0 &&
         (text[0] <= ' ' || text[0] > '~');
}

bool Bpe::MayCutPlainText(std::string_view text, size_t begin,
                          size_t pos) const {
  if (characters_) return text[pos] == ' ';
  const auto sides = SidesOf(text, begin, pos);
  if (!sides) return false;
  const unicode::CharacterClass before = unicode::ClassOf(sides->before);
  const unicode::CharacterClass after = unicode::ClassOf(sides->after);
  if (before == after || before == unicode::CharacterClass::kSpace)
    return false;
  return sides->before != '\'' || after != unicode::CharacterClass::kLetter;
}

void Bpe::SplitQuickly(FreshRuns& runs) const {
  // Split none of the words here if their pieces might not fit in the window.
  // Each byte gives at most one piece, and each word adds a "▁" and a
  // terminator.
  if (std::ssize(runs.text()) + runs.size() > runs.room()) return;
  Symbols& symbols = Symbols::OfThisThread();
  symbols.hard_count = 0;
  symbols.keys[0] = Symbols::kWordEnd;
  if (characters_) characters_->Fill(runs, merges_, symbols);
  runs.backend().split_bpe(*this, runs, symbols);
  for (int32_t i = 0, first = 0; i < runs.size();
       first = symbols.run_ends[i++] + 1) {
    runs.Settle(i, symbols.run_ends[i] - first);
    runs.Skip(1);
  }
  for (const int32_t pos :
       std::span(symbols.hard_offsets.data(), symbols.hard_count))
    runs.Unsettle(runs.RunAt(pos));
}

void Bpe::Append(MarkedChars& chars, Pieces& out, size_t full_size) const {
  const size_t size_before = out.size();
  WordMerger merger(bpe_, merges_);
  // If merging a long word in chunks fails its check, retry with longer chunks.
  for (size_t chunk_size = kChunkSize;; chunk_size *= 4) {
    merger.Start(chars, chunk_size, out, full_size);
    if (vocab().options().byte_level) {
      TakeBytes(chars, merger);
    } else {
      TakeCharacters(chars, merger);
    }
    if (!merger.failed()) return;
    out.Truncate(size_before);
    chars.Rewind();
  }
}

// Splits `chars` into words by the Metaspace, and feeds them to `merger`. A
// range from the middle of a segment always begins with a space, so it gets no
// extra "▁".
void Bpe::TakeCharacters(MarkedChars& chars, WordMerger& merger) const {
  MetaspaceSplitter splitter(bpe_.metaspace());
  splitter.StartStretch(chars.starts_text());
  const auto put = [&](Char c, bool starts_word) {
    merger.Take(c, starts_word);
  };
  ForEachChar(
      chars, merger, [&](Char c) { splitter.Take(c, put); },
      [&] { splitter.StartStretch(false); });
}

size_t Bpe::MemoryBytes() const {
  return steps().MemoryBytes() + bpe_.MemoryBytes() + merges_.MemoryBytes() +
         (bytes_ ? bytes_->MemoryBytes() : 0) +
         (characters_ ? characters_->MemoryBytes() : 0);
}

}  // namespace bertprep
