#include "cc/core/packing/sentence_pairs.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "cc/core/base/bytes.h"
#include "cc/core/rows/trim.h"

namespace bertprep {
namespace {

// Takes sentences from `begin` until they have `target` ids or the document
// ends, and returns the index after the last. It takes at least one.
size_t EndOfSpan(const Sentences& document, size_t begin, size_t target) {
  size_t end = begin + 1;
  while (end < document.size() && document.Ids(begin, end).size < target) {
    ++end;
  }
  return end;
}

// Drops ids until `size` are left, each from the front or back by a coin toss.
Run CutAtRandom(Run ids, size_t size, Random& random) {
  // Beyond this many tosses, ids are dropped equally from both ends, so that a
  // very long segment takes little time.
  constexpr size_t kMaxTosses = 4096;
  const size_t excess = ids.size - size;
  size_t tosses = std::min(excess, kMaxTosses);
  size_t front = (excess - tosses) / 2;
  for (; tosses > 0; tosses -= std::min<size_t>(tosses, 64)) {
    front += std::popcount(random.Next() & LowBits(tosses));
  }
  return ids.After(front).First(size);
}

class PairMaker {
 public:
  PairMaker(const TokenizedGroup& group, const PackOptions& options,
            Random& random)
      : group_(group), options_(options), random_(random) {}

  void AddWithPartners(size_t index) {
    const Sentences document = group_[index];
    const size_t target = DrawTarget();
    for (size_t begin = 0; begin < document.size();) {
      const size_t end = EndOfSpan(document, begin, target);
      const size_t split = begin + 1 + random_.Below(end - begin - 1);
      const Run first = document.Ids(begin, split);
      if (split == end || random_.Fraction() < 0.5) {
        const size_t wanted = target - std::min(target, first.size);
        AddTrimmed(first, RandomSpan(index, wanted), /*is_random=*/true);
        // Reuse the sentences after the split in the next example.
        begin = split;
      } else {
        AddTrimmed(first, document.Ids(split, end), /*is_random=*/false);
        begin = end;
      }
    }
  }

  void AddInOrder(size_t index) {
    const Sentences document = group_[index];
    const size_t target = DrawTarget();
    const auto fits = [&](size_t begin, size_t end, size_t size) {
      return end <= document.size() && document.Ids(begin, end).size <= size;
    };
    for (size_t begin = 0, end = 0; begin < document.size(); begin = end) {
      if (!fits(begin, begin + 2, options_.budget)) {
        end = begin + 1;
        AddLoneSentence(document.Ids(begin, end));
        continue;
      }
      for (end = begin + 2; fits(begin, end + 1, target);) ++end;
      // Leaves a sentence for the document's last one to be paired with.
      if (end + 1 == document.size() && end > begin + 2) --end;
      const size_t split = begin + 1 + random_.Below(end - begin - 1);
      AddOrSwap(document.Ids(begin, split), document.Ids(split, end));
    }
  }

  ExampleRuns Finish() && { return std::move(examples_); }

 private:
  size_t DrawTarget() {
    return random_.Fraction() < options_.short_seq_rate
               ? 2 + random_.Below(options_.budget - 1)
               : options_.budget;
  }

  Run RandomSpan(size_t index, size_t target) {
    const Sentences partner = group_.DrawPartner(index, random_);
    const size_t begin = random_.Below(partner.size());
    return partner.Ids(begin, EndOfSpan(partner, begin, target));
  }

  void AddTrimmed(Run first, Run second, bool is_random) {
    // This gives the lengths of Google's rule, which cuts the longer side, and
    // the second if they are equal.
    std::array lengths = {static_cast<int64_t>(first.size),
                          static_cast<int64_t>(second.size)};
    Trim(TrimStrategy::kRoundRobin, static_cast<int64_t>(options_.budget),
         lengths);
    first = CutAtRandom(first, lengths[0], random_);
    second = CutAtRandom(second, lengths[1], random_);
    Add(first, second, is_random);
    examples_.kept_count += first.size + (is_random ? 0 : second.size);
  }

  // Makes pairs by splitting a single sentence at random. A long sentence is
  // first cut into the fewest equal parts that fit a row.
  void AddLoneSentence(Run rest) {
    const size_t budget = options_.budget;
    for (size_t parts = (rest.size + budget - 1) / budget; parts > 0; --parts) {
      const Run part = rest.First(rest.size / parts);
      rest = rest.After(part.size);
      if (part.size < 2) continue;
      const size_t split = 1 + random_.Below(part.size - 1);
      AddOrSwap(part.First(split), part.After(split));
    }
  }

  void AddOrSwap(Run first, Run second) {
    const bool swaps = random_.Fraction() < 0.5;
    if (swaps) std::swap(first, second);
    Add(first, second, swaps);
    examples_.kept_count += first.size + second.size;
  }

  void Add(Run first, Run second, bool label) {
    for (const Run segment : {first, second}) {
      examples_.Append(segment);
      examples_.EndSegment();
    }
    examples_.labels.push_back(label);
  }

  const TokenizedGroup& group_;
  const PackOptions& options_;
  Random& random_;
  ExampleRuns examples_{2};
};

}  // namespace

ExampleRuns PackPairs(const TokenizedGroup& group,
                      std::span<const size_t> order, const PackOptions& options,
                      Random& random) {
  PairMaker maker(group, options, random);
  for (const size_t index : order) maker.AddWithPartners(index);
  return std::move(maker).Finish();
}

ExampleRuns PackOrderedPairs(const TokenizedGroup& group,
                             std::span<const size_t> order,
                             const PackOptions& options, Random& random) {
  PairMaker maker(group, options, random);
  for (const size_t index : order) maker.AddInOrder(index);
  return std::move(maker).Finish();
}

}  // namespace bertprep
