#include "cc/core/unigram/unigram.h"

#include <algorithm>
#include <string>

#include "cc/core/unigram/path_finder.h"
#include "cc/core/vocab/spelling.h"

namespace bertprep {
namespace {

RunRules UnigramRules(const Vocab& vocab) {
  const Steps steps(vocab.section("steps"));
  const Metaspace metaspace = Metaspace::Parse(vocab.section("metaspace"));
  return {.cuts = metaspace.drops_white_space ? Cuts::kBetweenSpaces
                                              : Cuts::kBeforeSpaces,
          .folds_case = LowersAsciiFirst(steps),
          .has_hard_starts = HasHardStarts(steps, metaspace),
          .cache_bits = SplitCache::kMaxBits};
}

}  // namespace

Unigram::Unigram(const Vocab& vocab, const AddedTokens& added,
                 const Backend& backend)
    : RawRunModel(vocab, added, UnigramRules(vocab)),
      metaspace_(Metaspace::Parse(vocab.section("metaspace"))),
      spacing_(steps(), metaspace_),
      pieces_(vocab),
      quick_(pieces_, spacing_, metaspace_) {
  FillWords(backend);
}

// Offers each piece that begins with "▁" to the word table. FillWordTable
// checks them, since some pieces are not the best split of their own text.
void Unigram::FillWords(const Backend& backend) {
  const std::string_view space = metaspace_.drops_white_space ? "" : " ";
  std::string bytes;
  // Reserve enough that `bytes` never reallocates, since `candidates` points
  // into it.
  bytes.reserve(vocab().section("tokens").size());
  std::vector<std::string_view> candidates;
  for (int32_t id = 0; id < vocab().model_size(); ++id) {
    const std::string_view piece = vocab().token(id);
    if (!piece.starts_with(kSpaceMark)) continue;
    const size_t begin = bytes.size();
    bytes.append(space).append(piece.substr(kSpaceMark.size()));
    candidates.push_back(std::string_view(bytes).substr(begin));
  }
  FillWordTable(candidates, backend);
}

void Unigram::Append(MarkedChars& chars, Pieces& out, size_t full_size) const {
  PathFinder(pieces_, metaspace_, out).Append(chars, full_size);
}

Model::Fit Unigram::FitFor(const Pieces& out) const {
  return spacing_.divides() ? RawRunModel::FitFor(out) : Fit::kNone;
}

bool Unigram::IsStartHard(std::string_view /*text*/, size_t /*pos*/,
                          bool /*with_origins*/) const {
  return rules().has_hard_starts;
}

size_t Unigram::MemoryBytes() const {
  return steps().MemoryBytes() + pieces_.MemoryBytes() + quick_.MemoryBytes();
}

}  // namespace bertprep
