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
  if (max_predictions < 0 || max_predictions > kMaxRowLength) {
    Refuse("max_predictions=", max_predictions,
           " is out of range; use a number from 0 to ", kMaxRowLength, ".");
  }
}

RowMasker::RowMasker(const Vocab& vocab, const MaskOptions& options)
    : vocab_(vocab), options_(options) {
  options.Check();
  if (vocab.options().mask_id == kNoId && options.mask_rate > 0 &&
      options.replacement.mask_token_rate > 0) {
    Refuse("masking needs a vocabulary with [MASK].");
  }
}

template <typename T>
void RowMasker::Mask(std::span<T> ids, Random random, Predictions<T> out) {
  const size_t count =
      PredictionCount(ids.size(), options_.mask_rate, options_.max_predictions);
  const std::span<const uint32_t> positions = SortedPositions(
      ChooseItems(FindItems<T>(ids), count, count, random), ids.size());

  const auto any_id = [&] {
    return vocab_.OrdinaryId(random.Below(vocab_.ordinary_count()));
  };
  std::ranges::fill(out.labels,
                    options_.dense_labels ? MaskOptions::kIgnoredLabel : 0);
  for (size_t i = 0; i < positions.size(); ++i) {
    T& id = ids[positions[i]];
    out.positions[i] = positions[i];
    out.labels[options_.dense_labels ? positions[i] : i] = id;
    id = options_.replacement.Replace<T>(id, vocab_.options().mask_id, any_id,
                                         random);
  }
  Pad<T>(positions.size(), 0, out.positions);
  MarkPresent(positions.size(), out.weights);
}

template <typename T>
std::span<Item> RowMasker::FindItems(std::span<const T> ids) {
  if (items_.size() < ids.size()) items_.resize(ids.size());
  Item* const items = items_.data();
  const bool whole_word = options_.whole_word;
  size_t count = 0;
  for (uint32_t i = 0; i < ids.size(); ++i) {
    const auto id = static_cast<int32_t>(ids[i]);
    if (vocab_.IsSpecial(id)) continue;
    if (whole_word && vocab_.ContinuesWord(id) && count > 0 &&
        items[count - 1].begin + items[count - 1].size == i) {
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

template void RowMasker::Mask(std::span<int32_t>, Random, Predictions<int32_t>);
template void RowMasker::Mask(std::span<int64_t>, Random, Predictions<int64_t>);

}  // namespace bertprep
