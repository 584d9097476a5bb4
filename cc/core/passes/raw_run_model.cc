#include "cc/core/passes/raw_run_model.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>
#include <vector>

#include "cc/core/base/bytes.h"
#include "cc/core/base/utf8.h"
#include "cc/core/text/unicode.h"
#include "cc/core/vocab/spelling.h"

namespace bertprep {
namespace {

using Reach = TokenFinder::Reach;

size_t BytePair(char first, char second) {
  return static_cast<uint8_t>(first) | size_t{static_cast<uint8_t>(second)}
                                           << 8;
}

// Returns BytePair(bytes[0], bytes[1]) with one load.
size_t PairAt(const char* bytes) {
  uint16_t pair = 0;
  std::memcpy(&pair, bytes, sizeof pair);
  return pair;
}

bool IsHighByte(char byte) { return (byte & 0x80) != 0; }

// Whether a scan that cuts at spaces might end a word between two normalized
// bytes. Normalization may have turned the space into "▁".
bool MayCutAtSpace(char /*before*/, char after) {
  return static_cast<uint8_t>(after) <= ' ' || after == kSpaceMark.front();
}

// Whether the byte-level scan might end a word between two normalized bytes.
bool MayCutByPattern(char before, char after) {
  if (utf8::IsContinuation(after) ||
      (IsAsciiLetter(before) && IsAsciiLetter(after)))
    return false;
  if (before == ' ') return false;
  return IsHighByte(before) || IsHighByte(after) ||
         IsAsciiLetterOrDigit(before) || IsAsciiLetterOrDigit(after) ||
         before < ' ' || after <= ' ';
}

}  // namespace

// The slow path of BPE and Unigram. It normalizes and splits the text around a
// word, as far on each side as the nearest cut that leaves the tokens
// unchanged.
class RawRunModel::RangePath final : public SlowPath {
 public:
  RangePath(const RawRunModel& model, const Window& window)
      : model_(model), window_(window) {}

  size_t AppendRange(std::string_view text, Extent range, Edges edges,
                     Pieces& out, size_t full_size) override {
    if (!chars_)
      chars_.emplace(model_.steps(), model_.added(), model_.vocab().options());
    chars_->adds_prefix = window_.adds_prefix;
    chars_->Start(text, range, edges);
    model_.Append(*chars_, out, full_size);
    return chars_->position();
  }

  void AppendHardRun(const Window::Excerpt& excerpt, Window::Cursor& cursor,
                     Pieces& out) override {
    Extent range = excerpt.range;
    Edges edges = excerpt.edges;
    const int32_t first_offset = excerpt.end_offset -
                                 static_cast<int32_t>(excerpt.size()) -
                                 int32_t{excerpt.has_prefix};
    // Extend the range back to a cut that leaves the tokens unchanged, removing
    // from `out` the pieces of the runs that the range takes in.
    for (auto [run, miss] = cursor;
         run > 0 && window_.starts[run - 1] >= first_offset; --run) {
      if (MayCutAfter(excerpt, run - 1)) {
        range.begin = EndOf(excerpt, run - 1);
        edges.starts = false;
        break;
      }
      const bool is_miss = miss > 0 && window_.missed_runs[miss - 1] == run - 1;
      out.Truncate(out.size() - (is_miss ? window_.misses[--miss].count : 1));
    }
    // Extend the range forward to such a cut too.
    while (++cursor.run < excerpt.end_run) {
      if (MayCutAfter(excerpt, cursor.run - 1)) {
        range.end = EndOf(excerpt, cursor.run - 1);
        edges.ends = false;
        break;
      }
    }
    while (window_.missed_runs[cursor.miss] < cursor.run) ++cursor.miss;
    AppendRange(excerpt.text, range, edges, out, SIZE_MAX);
  }

 private:
  uint32_t EndOf(const Window::Excerpt& excerpt, int32_t run) const {
    return window_.starts[run] + window_.SizeOf(run) + excerpt.shift();
  }
  bool MayCutAfter(const Window::Excerpt& excerpt, int32_t run) const {
    return model_.MayCut(excerpt.text, excerpt.range.begin,
                         EndOf(excerpt, run));
  }

  const RawRunModel& model_;
  const Window& window_;
  // Constructed on first use, since most calls never take the slow path.
  std::optional<MarkedChars> chars_;
};

RawRunModel::RawRunModel(const Vocab& vocab, const AddedTokens& added,
                         RunRules rules)
    : Model(vocab, added, rules), steps_(vocab.section("steps")) {
  for (const TokenFinder::Pattern& pattern : added.normalized.patterns())
    NoteToken(pattern);
}

// Records an added token's byte pairs in `begins_token_` and
// `joined_by_token_`.
void RawRunModel::NoteToken(const TokenFinder::Pattern& pattern) {
  const std::string_view text = pattern.text;
  const AddedToken& token = pattern.token;
  const bool begins_with_space =
      unicode::AfterWhiteSpace(text, 0) > 0 || text.starts_with(kSpaceMark);
  has_token_in_gaps_ |= begins_with_space && rules().DropsSpaces();
  for (size_t i = 1; i < text.size(); ++i)
    joined_by_token_.set(BytePair(text[i - 1], text[i]));
  for (int byte = 0; byte < 256; ++byte) {
    const auto other = static_cast<char>(byte);
    if (text.size() == 1 || other == text[1] || other == 0)
      begins_token_[BytePair(text[0], other)] = 1;
    if (token.single_word) joined_by_token_.set(BytePair(other, text[0]));
    // A cut right after an added token might change the result: the token may
    // strip the spaces after it, or the text after it may get a prefix space.
    if (token.rstrip || other != ' ')
      joined_by_token_.set(BytePair(text.back(), other));
  }
}

Model::Fit RawRunModel::FitFor(const Pieces& /*out*/) const {
  return has_token_in_gaps_ ? Fit::kNone : Fit::kAll;
}

std::optional<RawRunModel::Sides> RawRunModel::SidesOf(std::string_view text,
                                                       size_t begin,
                                                       size_t pos) const {
  // Look at two characters on each side. One beyond the end of the text stays
  // zero, and so affects no neighbour.
  std::array<Steps::Plain, 4> around = {};
  const size_t depth = steps_.empty() ? 1 : 2;
  for (size_t i = 0, left = pos, right = pos; i < depth; ++i) {
    const auto note = [&](utf8::Decoded c, Steps::Plain& plain) {
      const auto found = steps_.PlainOf(c.code);
      if (found) plain = *found;
      return found && c.valid();
    };
    if (left > begin) {
      const utf8::Decoded c =
          utf8::DecodeBefore(text.substr(begin), left - begin);
      if (!note(c, around[1 - i])) return std::nullopt;
      left -= c.size;
    }
    if (right < text.size()) {
      const utf8::Decoded c = utf8::Decode(text, right);
      if (!note(c, around[2 + i])) return std::nullopt;
      right += c.size;
    }
  }
  for (size_t i = 1; i < around.size(); ++i) {
    if ((around[i - 1].leads & around[i].follows) != 0) return std::nullopt;
  }
  return Sides{around[1].code, around[2].code};
}

bool RawRunModel::MayCut(std::string_view text, size_t begin,
                         size_t pos) const {
  if (utf8::IsContinuation(text[pos]) || !MayCutPlainText(text, begin, pos))
    return false;
  // Never cut after white space, since an added token may strip the white space
  // before it.
  if (unicode::BeforeWhiteSpace(text, pos, pos - 1) < pos) return false;
  if (added().normalized.empty()) return true;
  const auto sides = SidesOf(text, begin, pos);
  if (!sides || unicode::IsWhiteSpace(sides->before)) return false;
  std::string bytes;
  utf8::Append(sides->before, bytes);
  const size_t middle = bytes.size();
  utf8::Append(sides->after, bytes);
  return !joined_by_token_[BytePair(bytes[middle - 1], bytes[middle])];
}

std::unique_ptr<SlowPath> RawRunModel::NewSlowPath(Window& window) const {
  return std::make_unique<RangePath>(*this, window);
}

void RawRunModel::SplitFresh(const Backend& backend, Window& window) const {
  FreshRuns runs(backend, window);
  SplitWithoutTokens(runs);
  int32_t first = 0;
  while (first < runs.size() && runs.IsSettled(first)) ++first;
  if (first == runs.size()) return;
  const Steps no_steps;
  StepNormalizer normalizer(steps_);
  MarkedChars raw_chars(steps_, added(), vocab().options());
  MarkedChars normal_chars(no_steps, added(), vocab().options());
  Pieces pieces{.with_origins = window.with_origins};
  for (int32_t i = first; i < runs.size(); ++i) {
    if (runs.IsSettled(i)) continue;
    const std::string_view run = runs[i];
    // The scan replaces a NUL with 0xFF, so only the original text can tell the
    // two apart.
    if (run.find('\xFF') != std::string_view::npos || NeedsContext(run))
      continue;
    const bool is_unchanged =
        SettlesOnlyUnchangedRuns() && std::ranges::none_of(run, IsHighByte);
    const Reach reach = ReachIn(run, is_unchanged, normalizer);
    // With `adds_prefix`, a run that contains an added token is not split
    // alone: the text after the token may get a prefix space, and the run's own
    // leading space may be such a prefix.
    if (reach == Reach::kNone ||
        (reach == Reach::kInside && !window.adds_prefix)) {
      SplitAlone(i, runs, is_unchanged ? normal_chars : raw_chars, pieces);
    }
  }
}

// Calls `SplitQuickly`, and then discards the pieces of each word in which an
// added token might begin.
void RawRunModel::SplitWithoutTokens(FreshRuns& runs) const {
  for (int32_t i = 0; i < runs.size(); ++i) runs.Unsettle(i);
  SplitQuickly(runs);
  if (added().normalized.empty()) return;
  StepNormalizer normalizer(steps_);
  const bool is_unchanged = SettlesOnlyUnchangedRuns();
  const auto check = [&](int32_t i) {
    if (!runs.IsSettled(i)) return;
    const Reach reach = ReachIn(runs[i], is_unchanged, normalizer);
    if (reach == Reach::kBeyond && is_unchanged && BeginsNoTokenHere(runs, i)) {
      runs.DoNotCache(i);
    } else if (reach != Reach::kNone) {
      runs.Unsettle(i);
    }
  };
  if (!is_unchanged) {
    for (int32_t i = 0; i < runs.size(); ++i) check(i);
    return;
  }
  // Few runs can begin a token, so filter 16 byte pairs at a time.
  const std::string_view text = runs.text();
  constexpr size_t kStep = 16;
  int32_t i = 0;
  size_t checked = 0;
  for (size_t first = 0; first < text.size(); first += kStep) {
    uint32_t flags = 0;
#pragma GCC unroll 16
    for (size_t j = 0; j < kStep; ++j)
      flags |= begins_token_[PairAt(text.data() + first + j)];
    for (size_t pos = first;
         flags != 0 && pos < std::min(first + kStep, text.size()); ++pos) {
      if (pos < checked || begins_token_[PairAt(&text[pos])] == 0) continue;
      while (i + 1 < runs.size() && std::cmp_less_equal(runs.Begin(i + 1), pos))
        ++i;
      check(i);
      checked = runs.Begin(i) + runs[i].size();
    }
  }
}

// Given that word i ends with the start of an added token, such as "<" or "[",
// returns whether the following text in this window rules the token out. Only
// ASCII can do so, since other bytes may still change under normalization.
bool RawRunModel::BeginsNoTokenHere(const FreshRuns& runs, int32_t i) const {
  if (rules().DropsSpaces()) return false;
  const TokenFinder& finder = added().normalized;
  const size_t size = runs[i].size();
  std::string_view text = runs.TextFrom(i).substr(0, size + finder.longest());
  text = text.substr(0, text.find('\0'));
  return std::ranges::none_of(text.substr(size), IsHighByte) &&
         !finder.OccursIn(text, size);
}

// Returns whether no added token begins in the word `run`, all that do end
// inside it, or one might depend on the text beyond it. `is_unchanged` says
// that the run is its own normalized form.
Reach RawRunModel::ReachIn(std::string_view run, bool is_unchanged,
                           StepNormalizer& normalizer) const {
  const TokenFinder& finder = added().normalized;
  if (finder.empty()) return Reach::kNone;
  const auto may_cut =
      rules().cuts == Cuts::kByteLevel ? MayCutByPattern : MayCutAtSpace;
  if (is_unchanged) return finder.ReachIn(run, may_cut);
  std::string bytes;
  normalizer.Start(run, Extent::Of(0, run.size()), EdgesOf(run));
  for (const Char& c : normalizer.Next(run.size())) utf8::Append(c.code, bytes);
  return finder.ReachIn(bytes, may_cut);
}

// Returns which ends of the word `run` count as ends of a text when it is
// normalized alone. If the scan cuts only at spaces, a run with no leading
// space is treated as the start of a text.
Edges RawRunModel::EdgesOf(std::string_view run) const {
  return {.starts = rules().cuts != Cuts::kByteLevel && run.front() != ' '};
}

void RawRunModel::SplitAlone(int32_t i, FreshRuns& runs, MarkedChars& chars,
                             Pieces& pieces) const {
  const std::string_view run = runs[i];
  pieces.Truncate(0);
  chars.Start(run, Extent::Of(0, run.size()), EdgesOf(run));
  Append(chars, pieces, SIZE_MAX);
  runs.Settle(i, pieces);
}

void RawRunModel::FillWordTable(std::span<const std::string_view> candidates,
                                const Backend& backend) {
  // Each candidate word is split by the same code as a word of a user's text,
  // so the table of single-token words cannot disagree with the model.
  using PackedExtent = Window::PackedExtent;
  const auto window = std::make_unique<Window>();
  window->with_origins = true;
  FreshRuns runs(backend, *window);
  std::vector<WordTable::WholeWord> entries;
  entries.reserve(candidates.size());
  std::vector<std::string_view> batch;
  const auto split_batch = [&] {
    window->size = window->fresh_size;
    std::copy_n(window->text.data(), window->size, window->fresh_text.data());
    SplitWithoutTokens(runs);
    for (int32_t i = 0; i < runs.size(); ++i) {
      const Window::Miss& miss = window->misses[i];
      const int32_t begin = runs.Begin(i);
      const auto trimmed =
          static_cast<int32_t>(rules().trims_space && batch[i].front() == ' ');
      if (!miss.is_hard && !miss.is_uncacheable && miss.count == 1 &&
          window->piece_extents[miss.first] ==
              (PackedExtent::Of(begin + trimmed, begin + miss.size) |
               PackedExtent::kStartsWord)) {
        entries.push_back({batch[i], window->piece_ids[miss.first]});
      }
    }
    batch.clear();
    window->fresh_count = window->fresh_size = window->piece_count = 0;
  };
  for (const std::string_view run : candidates) {
    if (run.empty() || run.size() > WordTable::kMaxWordSize ||
        run.find('\0') != std::string_view::npos)
      continue;
    const int32_t i = window->fresh_count++;
    window->fresh_misses[i] = window->missed_runs[i] = i;
    window->starts[i] = window->fresh_size;
    window->misses[i] = {};
    window->misses[i].size = static_cast<int16_t>(run.size());
    *std::ranges::copy(run, &window->text[window->fresh_size]).out = 0;
    window->fresh_size += window->misses[i].size + 1;
    batch.push_back(run);
    if (window->fresh_size > Window::kCapacity / 2) split_batch();
  }
  if (!batch.empty()) split_batch();
  SetWords(WordTable(entries));
}

}  // namespace bertprep
