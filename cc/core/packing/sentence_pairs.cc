#include "cc/core/packing/sentence_pairs.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "cc/core/base/bytes.h"
#include "cc/core/base/error.h"
#include "cc/core/rows/trim.h"

namespace bertprep {
namespace {

using Ids = std::span<const int32_t>;
using Sentences = Documents::Sentences;

// The end of the fewest sentences from `begin` on that reach `target` ids: at
// least one, and at most the rest of the document.
size_t EndOfSpan(const Sentences& document, size_t begin, size_t target) {
  size_t end = begin + 1;
  while (end < document.size() && document.Ids(begin, end).size() < target) {
    ++end;
  }
  return end;
}

// Drops ids until `size` are left, each from the front or back by a coin toss.
Ids CutAtRandom(Ids ids, size_t size, Random& random) {
  // More are shared evenly, so that an endless partner costs little each time.
  constexpr size_t kMaxTosses = 4096;
  const size_t excess = ids.size() - size;
  size_t tosses = std::min(excess, kMaxTosses);
  size_t front = (excess - tosses) / 2;
  for (; tosses > 0; tosses -= std::min<size_t>(tosses, 64)) {
    front += std::popcount(random.Next() & LowBits(tosses));
  }
  return ids.subspan(front, size);
}

class PairMaker {
 public:
  PairMaker(const Documents& documents, const Partners& partners,
            const PackOptions& options, Random& random)
      : documents_(documents),
        partners_(partners),
        options_(options),
        random_(random) {}

  void AddDocument(size_t index) {
    const Sentences document = documents_[index];
    const size_t target = random_.Fraction() < options_.short_seq_rate
                              ? 2 + random_.Below(options_.budget - 1)
                              : options_.budget;
    for (size_t begin = 0; begin < document.size();) {
      const size_t end = EndOfSpan(document, begin, target);
      const size_t split = begin + 1 + random_.Below(end - begin - 1);
      const Ids first = document.Ids(begin, split);
      if (split == end || random_.Fraction() < 0.5) {
        const size_t wanted = target - std::min(target, first.size());
        AddPair(first, RandomSpan(index, wanted), /*is_random=*/true);
        begin = split;  // The unused sentences are put back.
      } else {
        AddPair(first, document.Ids(split, end), /*is_random=*/false);
        begin = end;
      }
    }
  }

  Examples Finish() && { return std::move(examples_); }

 private:
  Sentences RandomPartner(size_t index) {
    const auto families = partners_.families;
    const auto kin = std::ranges::equal_range(families, families[index]);
    if (const size_t others = families.size() - kin.size(); others > 0) {
      const size_t drawn = random_.Below(others);
      const bool is_before =
          std::cmp_less(drawn, kin.begin() - families.begin());
      return documents_[is_before ? drawn : drawn + kin.size()];
    }
    const auto spare = static_cast<size_t>(partners_.spare_choices[index]);
    if (spare >= partners_.spares.size()) {
      Refuse("next_sentence draws random partners from other documents, and ",
             "there is only one; say with documents= where a document ends, ",
             "or use another strategy.");
    }
    return partners_.spares[spare];
  }

  Ids RandomSpan(size_t index, size_t target) {
    const Sentences partner = RandomPartner(index);
    const size_t begin = random_.Below(partner.size());
    return partner.Ids(begin, EndOfSpan(partner, begin, target));
  }

  void AddPair(Ids first, Ids second, bool is_random) {
    // Cutting the longer side, the second of equals, comes to the same lengths.
    std::array<int64_t, 2> lengths = {std::ssize(first), std::ssize(second)};
    Trim(TrimStrategy::kRoundRobin, static_cast<int64_t>(options_.budget),
         lengths);
    examples_.Append(CutAtRandom(first, lengths[0], random_));
    examples_.EndSegment();
    examples_.Append(CutAtRandom(second, lengths[1], random_));
    examples_.EndSegment();
    examples_.is_random_next.push_back(is_random);
    examples_.kept_count += lengths[0] + (is_random ? 0 : lengths[1]);
  }

  const Documents& documents_;
  const Partners& partners_;
  const PackOptions& options_;
  Random& random_;
  Examples examples_{2};
};

}  // namespace

Examples PackPairs(const Documents& documents, std::span<const size_t> order,
                   const Partners& partners, const PackOptions& options,
                   Random& random) {
  PairMaker maker(documents, partners, options, random);
  for (const size_t index : order) maker.AddDocument(index);
  return std::move(maker).Finish();
}

}  // namespace bertprep
