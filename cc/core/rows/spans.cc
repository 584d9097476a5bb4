#include "cc/core/rows/spans.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "cc/core/base/error.h"

namespace bertprep {

void CheckSpanLengths(std::span<const double> weights) {
  constexpr size_t kMaxLength = 1024;
  if (weights.size() > kMaxLength) {
    Refuse("span_lengths has ", weights.size(), " weights; the limit is ",
           kMaxLength, ".");
  }
  const double sum = std::reduce(weights.begin(), weights.end());
  if (!weights.empty() &&
      (!std::isnormal(sum) || std::ranges::min(weights) < 0)) {
    Refuse("span_lengths gives the weights of spans of 1, 2 and so on; use ",
           "finite numbers from 0 up, at least one of them above 0.");
  }
}

SpanChooser::SpanChooser(std::span<const double> weights)
    : sums_(weights.size()) {
  std::partial_sum(weights.begin(), weights.end(), sums_.begin());
}

std::span<Item> SpanChooser::Choose(std::span<const Item> items, size_t size,
                                    Random& random) {
  items_ = items;
  room_ = items.empty() ? 0 : size;
  is_taken_.assign(items.size(), 0);
  is_crowded_ = false;
  spans_.clear();
  while (room_ > 0) {
    // Draw the length once for all attempts to place the span. Drawing again
    // after a failure would favour short spans.
    const size_t length = DrawLength(random);
    if (!PlaceApart(length, random) && !PlaceAnywhere(length, random)) break;
  }
  return spans_;
}

size_t SpanChooser::DrawLength(Random& random) const {
  const double draw = random.Fraction() * sums_.back();
  return 1 + (std::ranges::upper_bound(sums_, draw) - sums_.begin());
}

// Tries a few random positions for a span of `length` items that touches no
// chosen span. Returns false if none works.
bool SpanChooser::PlaceApart(size_t length, Random& random) {
  constexpr int kTries = 32;
  const auto is_taken_beside = [&](size_t joint, size_t item) {
    return IsJoined(joint) && is_taken_[item] != 0;
  };
  for (int tries = 0; tries < kTries; ++tries) {
    const size_t first = random.Below(items_.size());
    size_t end = first;
    while (end - first < length && end < items_.size() && is_taken_[end] == 0 &&
           (end == first || IsJoined(end)) && SizeOf(first, end + 1) <= room_) {
      ++end;
    }
    if (end == first) continue;
    const bool is_whole = end - first == length ||
                          (IsJoined(end) && SizeOf(first, end + 1) > room_) ||
                          SizeOf(first, end) == room_;
    if (is_whole && !is_taken_beside(first, first - 1) &&
        !is_taken_beside(end, end)) {
      Take(first, end);
      return true;
    }
  }
  return false;
}

// The fallback for a crowded row: grows a span of up to `length` items from any
// free item that fits the budget. Returns false if there is no such item.
bool SpanChooser::PlaceAnywhere(size_t length, Random& random) {
  if (!std::exchange(is_crowded_, true)) {
    untried_.resize(items_.size());
    std::iota(untried_.begin(), untried_.end(), 0);
  }
  while (!untried_.empty()) {
    size_t first =
        std::exchange(untried_[random.Below(untried_.size())], untried_.back());
    untried_.pop_back();
    size_t end = first + 1;
    if (is_taken_[first] != 0 || SizeOf(first, end) > room_) continue;
    while (end - first < length && IsJoined(end) && is_taken_[end] == 0 &&
           SizeOf(first, end + 1) <= room_) {
      ++end;
    }
    while (end - first < length && IsJoined(first) &&
           is_taken_[first - 1] == 0 && SizeOf(first - 1, end) <= room_) {
      --first;
    }
    Take(first, end);
    return true;
  }
  return false;
}

// Whether `item` exists, and directly follows the previous item in the row.
bool SpanChooser::IsJoined(size_t item) const {
  return item > 0 && item < items_.size() &&
         items_[item - 1].begin + items_[item - 1].size == items_[item].begin;
}

size_t SpanChooser::SizeOf(size_t first, size_t end) const {
  return items_[end - 1].begin + items_[end - 1].size - items_[first].begin;
}

void SpanChooser::Take(size_t first, size_t end) {
  const auto size = static_cast<uint32_t>(SizeOf(first, end));
  std::ranges::fill(std::span(is_taken_).first(end).subspan(first), 1);
  room_ -= size;
  spans_.push_back({items_[first].begin, size});
}

}  // namespace bertprep
