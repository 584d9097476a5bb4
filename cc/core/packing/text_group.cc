#include "cc/core/packing/text_group.h"

#include <algorithm>

#include "cc/core/base/error.h"

namespace bertprep {
namespace {

// Added to positions in the spares (the corpus's first two documents), to tell
// them from positions in the group's own ids.
constexpr int64_t kSpareBase = int64_t{1} << 62;

std::span<const int64_t> SplitsOf(const DocumentsView& documents,
                                  size_t index) {
  const auto& [ids, sentences, splits] = documents;
  return sentences.first(splits[index + 1] + 1).subspan(splits[index]);
}

}  // namespace

Kinship Kinship::Of(std::span<const TokenizedDocuments::Start> starts,
                    std::pair<int64_t, int64_t> second_spare) {
  Kinship kinship;
  int64_t family = 0;
  for (size_t i = 0; i < starts.size(); ++i) {
    const auto& [file, offset, is_continued] = starts[i];
    if (!is_continued || (i > 0 && file != starts[i - 1].file)) ++family;
    kinship.families.push_back(family);
    const bool is_in_first_spare = std::pair(file, offset) < second_spare;
    kinship.spare_choices.push_back(is_in_first_spare ? 1 : 0);
  }
  return kinship;
}

Sentences TextGroup::operator[](size_t index) const {
  return Sentences(SplitsOf(documents_, index));
}

Sentences TextGroup::DrawPartner(size_t index, Random& random) const {
  const auto& families = kinship_.families;
  const auto kin = std::ranges::equal_range(families, families[index]);
  if (const size_t others = families.size() - kin.size(); others > 0) {
    const size_t drawn = random.Below(others);
    const bool is_before = std::cmp_less(drawn, kin.begin() - families.begin());
    return (*this)[is_before ? drawn : drawn + kin.size()];
  }
  const auto spare = static_cast<size_t>(kinship_.spare_choices[index]);
  if (spare >= spares_.document_splits.size() - 1) {
    Refuse("next_sentence draws random partners from other documents, and ",
           "there is only one; say with documents= where a document ends, ",
           "or use another strategy.");
  }
  return Sentences(SplitsOf(spares_, spare), kSpareBase);
}

std::span<const int32_t> TextGroup::IdsOf(Run run) const {
  const auto ids = run.begin < kSpareBase ? documents_.ids : spares_.ids;
  return ids.subspan(run.begin % kSpareBase, run.size);
}

void TextGroup::CopyIds(Run run, int32_t* out) const {
  std::ranges::copy(IdsOf(run), out);
}

std::span<const std::byte> TextGroup::BytesOf(Run run) const {
  return std::as_bytes(IdsOf(run));
}

}  // namespace bertprep
