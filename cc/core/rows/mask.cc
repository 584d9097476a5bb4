#include "cc/core/rows/mask.h"

#include <sys/random.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <system_error>
#include <utility>

#include "cc/core/base/error.h"

namespace bertprep {
namespace {

// A Fisher-Yates shuffle that stops early. `draw(n)` picks one of the n items
// not yet tried.
template <typename Draw>
std::span<Item> Gather(std::span<Item> items, size_t max_items, size_t max_size,
                       Draw draw) {
  size_t chosen = 0;
  for (size_t tried = 0;
       tried < items.size() && chosen < max_items && max_size > 0; ++tried) {
    const size_t drawn = tried + draw(items.size() - tried);
    const Item item = std::exchange(items[drawn], items[tried]);
    if (item.size > max_size) continue;
    max_size -= item.size;
    items[chosen++] = item;
  }
  return items.first(chosen);
}

}  // namespace

std::span<Item> ChooseItems(std::span<Item> items, size_t max_items,
                            size_t max_size, Random& random) {
  return Gather(items, max_items, max_size,
                [&](size_t untried) { return random.Below(untried); });
}

std::span<Item> TakeItems(std::span<Item> items, size_t max_items,
                          size_t max_size) {
  return Gather(items, max_items, max_size, [](size_t) { return 0; });
}

size_t PredictionCount(size_t length, double rate, size_t max_predictions) {
  if (rate == 0) return 0;
  // Not std::nearbyint, which is a slow call into the library.
  const double rounded = std::rint(static_cast<double>(length) * rate);
  return std::min(static_cast<size_t>(std::max(rounded, 1.0)), max_predictions);
}

void CheckRate(std::string_view name, double rate) {
  if (std::isnan(rate) || rate < 0 || rate > 1) {
    Refuse(name, "=", rate, " is not a share; use a number from 0 to 1.");
  }
}

void ReplacementRates::Check() const {
  constexpr double kRoundingError = 1e-12;
  CheckRate("mask_token_rate", mask_token_rate);
  CheckRate("random_token_rate", random_token_rate);
  if (mask_token_rate + random_token_rate > 1 + kRoundingError) {
    Refuse("mask_token_rate=", mask_token_rate,
           " and random_token_rate=", random_token_rate,
           " add up to more than 1; lower one of them.");
  }
}

int64_t FreshSeed() {
  int64_t seed = 0;
  if (getentropy(&seed, sizeof seed) != 0) {
    throw std::system_error(errno, std::generic_category(), "getentropy");
  }
  return seed;
}

}  // namespace bertprep
