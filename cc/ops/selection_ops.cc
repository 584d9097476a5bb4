// The single-step ops that choose items (pieces or words) to mask. Their first
// three inputs are a batch's flat ids, the splits that group ids into items,
// and the splits that group items into rows.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "cc/core/base/error.h"
#include "cc/core/rows/mask.h"
#include "cc/ops/runtime/context.h"
#include "cc/ops/runtime/ragged.h"
#include "cc/ops/runtime/registry.h"
#include "cc/ops/runtime/seed_input.h"

namespace bertprep::ops {
namespace {

template <typename T>
struct Batch {
  Batch(const Context& context, std::span<const T> flat_ids)
      : ids(flat_ids),
        items(context.Input(1, "item_splits"), ids.size()),
        rows(context.Input(2, "row_splits"), items.count()) {}

  // Returns the values of `tensor`, and refuses it unless it has one for each
  // item.
  template <typename Value>
  std::span<const Value> PerItem(const Tensor& tensor) const {
    const auto values = tensor.Vector<Value>();
    if (values.size() != items.count()) {
      Refuse(tensor.name(), " has ", values.size(), " values for ",
             items.count(), " items; give it the shape of the ids.");
    }
    return values;
  }

  size_t FirstId(size_t row) const { return items.begin(rows.begin(row)); }
  std::span<const T> RowIds(size_t row) const {
    return ids.subspan(FirstId(row), FirstId(row + 1) - FirstId(row));
  }

  std::span<const T> ids;
  ItemSplits items;
  RowSplits rows;
};

template <typename Body>
void WithBatch(const Context& context, Body body) {
  context.Input(0, "ids").WithIntegers(
      [&](auto ids) { body(Batch(context, ids)); });
}

// Flags each item that is not empty and holds no unselectable id.
class SelectableKernel {
 public:
  explicit SelectableKernel(const Attrs& /*attrs*/) {}

  static void Compute(const Context& context) {
    const auto given = context.Input(3, "unselectable_ids").Vector<int64_t>();
    std::vector<int64_t> barred(given.begin(), given.end());
    std::ranges::sort(barred);
    // Special ids are usually close together, so a range check rules out most
    // ids before the binary search.
    const int64_t lowest = barred.empty() ? 0 : barred.front();
    const int64_t highest = barred.empty() ? 0 : barred.back();
    const auto is_barred = [=, &barred](int64_t id) {
      return id <= highest && id >= lowest &&
             std::ranges::binary_search(barred, id);
    };
    WithBatch(context, [&](const auto& batch) {
      const auto out = context.VectorOutput<bool>(0, batch.items.count());
      if (batch.items.are_single_values()) {
        std::ranges::transform(batch.ids, out.begin(), std::not_fn(is_barred));
        return;
      }
      for (size_t i = 0; i < out.size(); ++i) {
        const auto ids =
            batch.ids.subspan(batch.items.begin(i), batch.items.size(i));
        out[i] = !ids.empty() && std::ranges::none_of(ids, is_barred);
      }
    });
  }
};

// Selects `ceil(rate * selectable)` items of each row, but at most `max_items`,
// with at most `max_ids` ids in total. The items are drawn at random, or else
// taken by ascending `priorities`, or from first to last if those are empty.
class SelectKernel {
 public:
  explicit SelectKernel(const Attrs& attrs)
      : at_random_(attrs.Bool("at_random")), seed_(attrs) {}

  void Compute(const Context& context) const {
    const Tensor rate = context.Input(7, "selection_rate");
    WithBatch(context, [&](const auto& batch) {
      if (rate.Holds<float>()) {
        Select(context, batch, rate.Flat<const float>());
      } else {
        Select(context, batch, rate.Flat<const double>());
      }
    });
  }

 private:
  template <typename T, typename Rate>
  void Select(const Context& context, const Batch<T>& batch,
              std::span<const Rate> rates) const {
    const size_t rows = batch.rows.rows();
    if (rates.size() != 1 && rates.size() != rows) {
      Refuse("selection_rate has ", rates.size(),
             " values; give one, or one for each of ", rows, " rows.");
    }
    for (const Rate rate : rates) CheckRate("selection_rate", rate);
    const auto selectable =
        batch.template PerItem<bool>(context.Input(3, "selectable"));
    const Tensor ranking = context.Input(4, "priorities");
    auto priorities = ranking.Vector<int64_t>();
    if (!priorities.empty())
      priorities = batch.template PerItem<int64_t>(ranking);
    const RowLimits max_items(context.Input(5, "num_to_select"), rows);
    const RowLimits max_ids(context.Input(6, "max_selections_per_batch"), rows);
    const Seed seed = seed_.Get(context, 8);

    const auto selected = context.VectorOutput<bool>(0, selectable.size());
    std::ranges::fill(selected, false);
    std::vector<Item> scratch;
    for (size_t row = 0; row < rows; ++row) {
      std::span<Item> items = Candidates(batch, row, selectable, scratch);
      const Rate rate = rates[rates.size() == 1 ? 0 : row];
      const size_t count =
          std::min<size_t>(CeilShare(items.size(), rate), max_items[row]);
      if (at_random_) {
        Random random = seed.ForRow(row, batch.RowIds(row));
        items = ChooseItems(items, count, max_ids[row], random);
      } else {
        if (!priorities.empty()) {
          std::ranges::sort(items, {},
                            [&](Item item) { return priorities[item.begin]; });
        }
        items = TakeItems(items, count, max_ids[row]);
      }
      for (const Item item : items) selected[item.begin] = true;
    }
  }

  // Returns the selectable items of `row`. Here an Item's `begin` is its index
  // among the batch's items, and not an offset in the row.
  template <typename T>
  static std::span<Item> Candidates(const Batch<T>& batch, size_t row,
                                    std::span<const bool> selectable,
                                    std::vector<Item>& scratch) {
    scratch.resize(std::max(scratch.size(), batch.rows.size(row)));
    size_t count = 0;
    for (size_t i = batch.rows.begin(row); i < batch.rows.begin(row + 1); ++i) {
      scratch[count] = {static_cast<uint32_t>(i),
                        static_cast<uint32_t>(batch.items.size(i))};
      count += selectable[i] ? 1 : 0;
    }
    return std::span(scratch).first(count);
  }

  bool at_random_;
  SeedInput seed_;
};

// Outputs the ids of the selected items, with the position of each in its row
// and its index in the flat batch.
class LocateKernel {
 public:
  explicit LocateKernel(const Attrs& /*attrs*/) {}

  static void Compute(const Context& context) {
    WithBatch(context, [&]<typename T>(const Batch<T>& batch) {
      const auto selected =
          batch.template PerItem<bool>(context.Input(3, "selected"));
      const size_t rows = batch.rows.rows();
      const auto splits = context.VectorOutput<int64_t>(3, rows + 1);
      std::vector<int64_t> indexes;
      splits[0] = 0;
      for (size_t row = 0; row < rows; ++row) {
        for (size_t i = batch.rows.begin(row); i < batch.rows.begin(row + 1);
             ++i) {
          if (!selected[i]) continue;
          for (size_t at = batch.items.begin(i); at < batch.items.begin(i + 1);
               ++at) {
            indexes.push_back(at);
          }
        }
        splits[row + 1] = indexes.size();
      }
      const auto ids = context.VectorOutput<T>(0, indexes.size());
      const auto positions = context.VectorOutput<int64_t>(1, indexes.size());
      for (size_t row = 0; row < rows; ++row) {
        for (int64_t i = splits[row]; i < splits[row + 1]; ++i) {
          ids[i] = batch.ids[indexes[i]];
          positions[i] = indexes[i] - batch.FirstId(row);
        }
      }
      context.CopyToOutput<int64_t>(2, indexes);
    });
  }
};

const bool kSelectable = Register<SelectableKernel>({
    .name = "BertprepSelectable",
    .inputs = {"ids: T", "item_splits: int64", "row_splits: int64",
               "unselectable_ids: int64"},
    .outputs = {"selectable: bool"},
    .attrs = {"T: {int32, int64}"},
});

const bool kSelect = Register<SelectKernel>({
    .name = "BertprepSelect",
    .inputs = {"ids: T", "item_splits: int64", "row_splits: int64",
               "selectable: bool", "priorities: int64", "max_items: int64",
               "max_ids: int64", "rate: Rate", "seed: int64", "epoch: int64"},
    .outputs = {"selected: bool"},
    .attrs = {"T: {int32, int64}", "Rate: {float, double}", "at_random: bool",
              "seed_is_fresh: bool"},
});

const bool kLocate = Register<LocateKernel>({
    .name = "BertprepLocate",
    .inputs = {"ids: T", "item_splits: int64", "row_splits: int64",
               "selected: bool"},
    .outputs = {"selected_ids: T", "positions: int64", "indexes: int64",
                "selected_splits: int64"},
    .attrs = {"T: {int32, int64}"},
});

}  // namespace
}  // namespace bertprep::ops
