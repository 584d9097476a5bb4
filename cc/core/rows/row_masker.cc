#include "cc/core/rows/row_masker.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "cc/core/base/error.h"
#include "cc/core/base/limits.h"
#include "cc/core/rows/combine.h"

namespace bertprep {
namespace {

// Groups the positions from `begin` up to `end`, at least one, into words.
// Writes those to `items`, and returns their count. If `continues` is empty,
// each piece is an item.
size_t WriteItems(uint32_t begin, uint32_t end,
                  std::span<const uint8_t> continues, Item* items) {
  size_t last = 0;
  uint32_t word_begin = begin;
  items[0] = {begin, 1};
  // Word boundaries are unpredictable, so this loop has no branch on them.
  for (uint32_t i = begin + 1; i < end; ++i) {
    const bool starts = continues.empty() || continues[i] == 0;
    last += static_cast<size_t>(starts);
    word_begin = starts ? i : word_begin;
    items[last] = {word_begin, i + 1 - word_begin};
  }
  return last + 1;
}

// As WriteItems, for a row that comes with word ids.
size_t WriteGivenItems(uint32_t begin, uint32_t end,
                       std::span<const uint8_t> continues,
                       std::span<const int64_t> word_ids, Item* items) {
  const auto continues_word = [&](uint32_t i) {
    if (continues.empty() || i == begin || word_ids[i - 1] < 0) return false;
    if (word_ids[i] == kWordByMark) return continues[i] != 0;
    return word_ids[i] == word_ids[i - 1] || word_ids[i] == kWordJoined;
  };
  size_t count = 0;
  for (uint32_t i = begin; i < end; ++i) {
    if (word_ids[i] < 0) continue;
    if (continues_word(i)) {
      ++items[count - 1].size;
    } else {
      items[count++] = {i, 1};
    }
  }
  return count;
}

}  // namespace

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
      ordinary_(vocab),
      spans_(options.span_lengths),
      words_(vocab) {
  options.Check();
}

template <typename T>
void RowMasker::Mask(std::span<T> ids, std::span<const int64_t> word_ids,
                     double rate, Random random, Predictions<T> out) {
  const T mask_id = vocab_.options().mask_id;
  const ReplacementRates rates = options_.replacement;
  if (mask_id == kNoId && rate > 0 && rates.mask_token_rate > 0) {
    Refuse("masking needs a vocabulary with [MASK].");
  }
  const size_t wanted =
      PredictionCount(ids.size(), rate, options_.max_predictions);
  const bool is_dense = options_.dense_labels;
  std::ranges::fill(out.labels, is_dense ? MaskOptions::kIgnoredLabel : 0);
  std::ranges::fill(out.positions, 0);

  const size_t id_count = vocab_.ordinary_count();
  const auto any_id = [&] { return ordinary_.At(random.Below(id_count)); };
  size_t count = 0;
  const auto predict = [&](size_t position, double draw) {
    T& id = ids[position];
    out.labels[is_dense ? position : count] = id;
    id = rates.Replace<T>(id, mask_id, any_id, draw);
    ++count;
  };
  if (options_.span_lengths.empty()) {
    chosen_.Reserve(ids.size());
    if (!options_.whole_word && word_ids.empty()) {
      ChoosePieces<T>(ids, wanted, random);
    } else {
      for (const Item item : Choose<T>(ids, word_ids, wanted, random)) {
        for (uint32_t i = 0; i < item.size; ++i) chosen_.Add(item.begin + i);
      }
    }
    for (const T position : out.positions.first(chosen_.MoveTo(out.positions)))
      predict(position, random.Fraction());
  } else {
    const std::span<Item> spans = Choose<T>(ids, word_ids, wanted, random);
    std::ranges::sort(spans, {}, &Item::begin);
    for (const auto [begin, size] : spans) {
      const double draw = random.Fraction();
      for (uint32_t i = begin; i < begin + size; ++i) {
        out.positions[count] = i;
        predict(i, draw);
      }
    }
  }
  MarkPresent(count, out.weights);
}

// Chooses `count` single pieces to mask, which is the usual case, and adds them
// to `chosen_`. It draws the same random numbers as ChooseItems would.
template <typename T>
void RowMasker::ChoosePieces(std::span<const T> ids, size_t count,
                             Random& random) {
  if (pieces_.size() < ids.size()) pieces_.resize(ids.size());
  uint32_t* const pieces = pieces_.data();
  size_t size = 0;
  ordinary_.ForEachRun(ids, [&](size_t begin, size_t end) {
    std::iota(pieces + size, pieces + size + (end - begin),
              static_cast<uint32_t>(begin));
    size += end - begin;
  });
  // A local copy of the generator can stay in a register.
  Random local = random;
  for (size_t i = 0, end = std::min(count, size); i < end; ++i) {
    chosen_.Add(std::exchange(pieces[i + local.Below(size - i)], pieces[i]));
  }
  random = local;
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
  // Every word is longer than the row's budget. Mask one anyway, since a row
  // with no prediction adds nothing to the loss.
  return ChooseItems(FindItems(ids, word_ids), 1, options_.max_predictions,
                     random);
}

template <typename T>
std::span<Item> RowMasker::FindItems(std::span<const T> ids,
                                     std::span<const int64_t> word_ids) {
  if (items_.size() < ids.size()) items_.resize(ids.size());
  Item* const items = items_.data();
  const std::span<const uint8_t> continues = options_.whole_word
                                                 ? words_.Continuations(ids)
                                                 : std::span<const uint8_t>();
  size_t count = 0;
  ordinary_.ForEachRun(ids, [&](uint32_t begin, uint32_t end) {
    count += word_ids.empty() ? WriteItems(begin, end, continues, items + count)
                              : WriteGivenItems(begin, end, continues, word_ids,
                                                items + count);
  });
  return {items, count};
}

template void RowMasker::Mask(std::span<int32_t>, std::span<const int64_t>,
                              double, Random, Predictions<int32_t>);
template void RowMasker::Mask(std::span<int64_t>, std::span<const int64_t>,
                              double, Random, Predictions<int64_t>);

}  // namespace bertprep
