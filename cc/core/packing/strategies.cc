#include "cc/core/packing/strategies.h"

#include <utility>

#include "cc/core/base/shuffle.h"

namespace bertprep {
namespace {

Examples Pack(const Documents& documents, std::span<const size_t> order,
              const Partners& partners, std::span<const int32_t> separator,
              const PackOptions& options, Random& random) {
  switch (options.strategy) {
    case Strategy::kNextSentence:
      return PackPairs(documents, order, partners, options, random);
    case Strategy::kFullSentences:
      return PackSentences(documents, order, options.budget, separator);
    case Strategy::kDocSentences:
      return PackSentences(documents, order, options.budget, {});
    case Strategy::kContiguous:
      return PackContiguous(documents, order, options.budget);
    case Strategy::kLines:
      break;
  }
  return PackLines(documents, order, options.budget);
}

}  // namespace

void PackedGroup::Write(std::span<int32_t> ids, std::span<int64_t> splits,
                        std::span<bool> is_random_next) const {
  examples.Write(order, ids, splits);
  for (size_t i = 0; i < is_random_next.size(); ++i) {
    is_random_next[i] = examples.is_random_next[order[i]];
  }
}

PackedGroup PackGroup(const Documents& documents, const Partners& partners,
                      std::span<const int32_t> separator,
                      const PackOptions& options, bool shuffle, Key key) {
  Random random(key.value());
  Random* const shuffler = shuffle ? &random : nullptr;
  Examples examples = Pack(documents, Order(documents.size(), shuffler),
                           partners, separator, options, random);
  std::vector<size_t> order = Order(examples.size(), shuffler);
  return {std::move(examples), std::move(order)};
}

}  // namespace bertprep
