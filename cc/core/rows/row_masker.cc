#include "cc/core/rows/row_masker.h"

#include <algorithm>
#include <utility>

#include "cc/core/backends/backend_choice.h"
#include "cc/core/base/error.h"
#include "cc/core/base/limits.h"

namespace bertprep {
namespace {

// Groups `positions` into words, writes those to `items`, and returns their
// count. If `continues` is empty, each piece is an item.
size_t WriteItems(std::span<const int32_t> positions,
                  std::span<const uint8_t> continues, Item* items) {
  size_t count = 0;
  uint32_t begin = 0;
  uint32_t end = UINT32_MAX;
  // Word boundaries are unpredictable, so this loop has no branch on them.
  for (const uint32_t i : positions) {
    const auto starts =
        static_cast<uint32_t>(i != end) |
        static_cast<uint32_t>(continues.empty() || continues[i] == 0);
    count += starts;
    begin = starts != 0 ? i : begin;
    end = i + 1;
    items[count - 1] = {begin, end - begin};
  }
  return count;
}

// As WriteItems, for a row that comes with word ids.
size_t WriteGivenItems(std::span<const int32_t> positions,
                       std::span<const uint8_t> continues,
                       std::span<const int64_t> word_ids, Item* items) {
  uint32_t end = UINT32_MAX;  // The end of the last item.
  const auto continues_word = [&](uint32_t i) {
    if (continues.empty() || i != end) return false;
    if (word_ids[i] == kWordByMark) return continues[i] != 0;
    return word_ids[i] == word_ids[i - 1] || word_ids[i] == kWordJoined;
  };
  size_t count = 0;
  for (const uint32_t i : positions) {
    if (word_ids[i] < 0) continue;
    if (continues_word(i)) {
      ++items[count - 1].size;
    } else {
      items[count++] = {i, 1};
    }
    end = i + 1;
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
      backend_(ActiveBackend().rows),
      ordinary_(vocab, backend_),
      spans_(options.span_lengths),
      words_(vocab),
      chosen_(backend_) {
  options.Check();
}

template <typename T>
void RowMasker::Mask(std::span<T> row, size_t length,
                     std::span<const int64_t> word_ids, double rate,
                     Random random, Predictions<T> out) {
  const T mask_id = vocab_.options().mask_id;
  const ReplacementRates rates = options_.replacement;
  if (mask_id == kNoId && rate > 0 && rates.mask_token_rate > 0) {
    Refuse("masking needs a vocabulary with [MASK].");
  }
  const size_t wanted = PredictionCount(length, rate, options_.max_predictions);
  const bool is_dense = options_.dense_labels;
  std::ranges::fill(out.labels, is_dense ? MaskOptions::kIgnoredLabel : 0);
  std::ranges::fill(out.positions, 0);
  const std::span<int32_t> positions = ordinary_.PositionsIn<T>(row, length);
  const Candidates candidates = {
      positions,
      options_.whole_word ? words_.Continuations<T>(row.first(length))
                          : std::span<const uint8_t>(),
      word_ids};

  size_t count = 0;
  const size_t id_count = vocab_.ordinary_count();
  const auto any_id = [&] { return ordinary_.At(random.Below(id_count)); };
  const auto predict = [&](size_t position, double draw) {
    T& id = row[position];
    out.positions[count] = position;
    out.labels[is_dense ? position : count] = id;
    id = rates.Replace<T>(id, mask_id, any_id, draw);
    ++count;
  };
  if (options_.span_lengths.empty()) {
    chosen_.Reserve(row.size());
    if (!options_.whole_word && word_ids.empty()) {
      ChoosePieces(positions, wanted, random);
    } else {
      for (const Item item : Choose(candidates, wanted, random))
        chosen_.AddRange(item.begin, item.size);
    }
    for (const int32_t position : chosen_.Take())
      predict(position, random.Fraction());
  } else {
    const std::span<Item> spans = Choose(candidates, wanted, random);
    std::ranges::sort(spans, {}, &Item::begin);
    for (const auto [begin, size] : spans) {
      const double draw = random.Fraction();
      for (uint32_t i = begin; i < begin + size; ++i) predict(i, draw);
    }
  }
  backend_.FillRange(0, count, 1.0F, out.weights);
}

// Chooses `count` single pieces to mask, which is the usual case, and adds them
// to `chosen_`. It draws the same random numbers as ChooseItems would.
void RowMasker::ChoosePieces(std::span<int32_t> positions, size_t count,
                             Random& random) {
  const size_t size = positions.size();
  // A local copy of the generator can stay in a register.
  Random local = random;
  for (size_t i = 0, end = std::min(count, size); i < end; ++i) {
    chosen_.Add(
        std::exchange(positions[i + local.Below(size - i)], positions[i]));
  }
  random = local;
}

std::span<Item> RowMasker::Choose(const Candidates& candidates, size_t count,
                                  Random& random) {
  const std::span<Item> items = FindItems(candidates);
  const std::span<Item> chosen = options_.span_lengths.empty()
                                     ? ChooseItems(items, count, count, random)
                                     : spans_.Choose(items, count, random);
  if (!chosen.empty() || count == 0) return chosen;
  // Every word is longer than the row's budget. Mask one anyway, since a row
  // with no prediction adds nothing to the loss.
  return ChooseItems(FindItems(candidates), 1, options_.max_predictions,
                     random);
}

std::span<Item> RowMasker::FindItems(const Candidates& candidates) {
  const auto [positions, continues, word_ids] = candidates;
  if (items_.size() < positions.size()) items_.resize(positions.size());
  Item* const items = items_.data();
  return {items, word_ids.empty()
                     ? WriteItems(positions, continues, items)
                     : WriteGivenItems(positions, continues, word_ids, items)};
}

template void RowMasker::Mask(std::span<int32_t>, size_t,
                              std::span<const int64_t>, double, Random,
                              Predictions<int32_t>);
template void RowMasker::Mask(std::span<int64_t>, size_t,
                              std::span<const int64_t>, double, Random,
                              Predictions<int64_t>);

}  // namespace bertprep
