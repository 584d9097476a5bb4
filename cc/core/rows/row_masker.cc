#include "cc/core/rows/row_masker.h"

#include <algorithm>
#include <bit>

#include "cc/core/base/error.h"
#include "cc/core/base/limits.h"
#include "cc/core/rows/combine.h"

namespace bertprep {

void MaskOptions::Check() const {
  CheckRate("mask_rate", mask_rate);
  replacement.Check();
  CheckSpanLengths(span_lengths);
  if (max_predictions < 0 || max_predictions > kMaxRowLength) {
    Refuse("max_predictions=", max_predictions,
           " is out of range; use a number from 0 to ", kMaxRowLength, ".");
  }
}

RowMasker::RowMasker(const Vocab& vocab, const MaskOptions& options)
    : vocab_(vocab),
      options_(options),
      spans_(options.span_lengths),
      words_(vocab) {
  options.Check();
}

template <typename T>
void RowMasker::Mask(std::span<T> ids, std::span<const int64_t> word_ids,
                     double rate, Random random, Predictions<T> out) {
  const T mask_id = vocab_.options().mask_id;
  if (mask_id == kNoId && rate > 0 &&
      options_.replacement.mask_token_rate > 0) {
    Refuse("masking needs a vocabulary with [MASK].");
  }
  const std::span<Item> chosen = Choose<T>(
      ids, word_ids,
      PredictionCount(ids.size(), rate, options_.max_predictions), random);

  std::ranges::fill(out.labels,
                    options_.dense_labels ? MaskOptions::kIgnoredLabel : 0);
  const auto any_id = [&] {
    return vocab_.OrdinaryId(random.Below(vocab_.ordinary_count()));
  };
  size_t count = 0;
  const auto predict = [&](uint32_t position, double draw) {
    T& id = ids[position];
    out.positions[count] = position;
    out.labels[options_.dense_labels ? position : count] = id;
    id = options_.replacement.Replace<T>(id, mask_id, any_id, draw);
    ++count;
  };
  if (options_.span_lengths.empty()) {
    for (const uint32_t position : SortedPositions(chosen, ids.size())) {
      predict(position, random.Fraction());
    }
  } else {
    std::ranges::sort(chosen, {}, &Item::begin);
    for (const auto [begin, size] : chosen) {
      const double draw = random.Fraction();
      for (uint32_t i = 0; i < size; ++i) predict(begin + i, draw);
    }
  }
  Pad<T>(count, 0, out.positions);
  MarkPresent(count, out.weights);
}

template <typename T>
std::span<Item> RowMasker::Choose(std::span<const T> ids,
                                  std::span<const int64_t> word_ids,
                                  size_t count, Random& random) {
  const std::span<Item> items = FindItems(ids, word_ids);
  const std::span<Item> chosen = options_.span_lengths.empty()
                                     ? ChooseItems(items, count, count, random)
                                     : spans_.Choose(items, count, random);
  if (!chosen.empty() || count == 0) return chosen;
  // Every word is longer than the row's share, and no mask would be no loss.
  return ChooseItems(FindItems(ids, word_ids), 1, options_.max_predictions,
                     random);
}

template <typename T>
std::span<Item> RowMasker::FindItems(std::span<const T> ids,
                                     std::span<const int64_t> word_ids) {
  if (items_.size() < ids.size()) items_.resize(ids.size());
  Item* const items = items_.data();
  const bool whole_word = options_.whole_word;
  const bool has_words = !word_ids.empty();
  size_t count = 0;
  if (!whole_word && !has_words) {
    const auto is_special = [&](T id) {
      return vocab_.IsSpecial(static_cast<int32_t>(id));
    };
    // A search with no stores, and stores with no test, are each a fast loop.
    for (uint32_t i = 0; i < ids.size(); ++i) {
      const uint32_t end =
          std::find_if(ids.begin() + i, ids.end(), is_special) - ids.begin();
      for (; i < end; ++i) items[count++] = {i, 1};
    }
    return {items, count};
  }
  const std::span<const uint8_t> continues =
      whole_word ? words_.Continuations(ids) : std::span<const uint8_t>();
  for (uint32_t i = 0; i < ids.size(); ++i) {
    const auto id = static_cast<int32_t>(ids[i]);
    if (vocab_.IsSpecial(id) || (has_words && word_ids[i] < 0)) continue;
    if (whole_word && count > 0 &&
        items[count - 1].begin + items[count - 1].size == i &&
        (has_words && word_ids[i] != kWordByMark
             ? word_ids[i] == word_ids[i - 1] || word_ids[i] == kWordJoined
             : continues[i] != 0)) {
      ++items[count - 1].size;
    } else {
      items[count++] = {i, 1};
    }
  }
  return {items, count};
}

// Sorts by way of a bit for each position, with no comparison to mispredict.
std::span<const uint32_t> RowMasker::SortedPositions(
    std::span<const Item> items, size_t length) {
  chosen_bits_.assign(length / 64 + 1, 0);
  for (const Item& item : items) {
    for (uint32_t i = item.begin; i < item.begin + item.size; ++i) {
      chosen_bits_[i / 64] |= uint64_t{1} << i % 64;
    }
  }
  positions_.clear();
  for (size_t i = 0; i < chosen_bits_.size(); ++i) {
    for (uint64_t bits = chosen_bits_[i]; bits != 0; bits &= bits - 1) {
      positions_.push_back(i * 64 + std::countr_zero(bits));
    }
  }
  return positions_;
}

template void RowMasker::Mask(std::span<int32_t>, std::span<const int64_t>,
                              double, Random, Predictions<int32_t>);
template void RowMasker::Mask(std::span<int64_t>, std::span<const int64_t>,
                              double, Random, Predictions<int64_t>);

}  // namespace bertprep
