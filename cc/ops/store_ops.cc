// The op that gives the examples of one group of a token store.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cc/core/base/error.h"
#include "cc/core/packing/strategies.h"
#include "cc/core/store/mapped_store.h"
#include "cc/ops/runtime/context.h"
#include "cc/ops/runtime/registry.h"

namespace bertprep::ops {
namespace {

size_t Size(const Attrs& attrs, const char* name) { return attrs.Int(name); }

std::optional<ValidationSplit> ReadSplit(const Attrs& attrs) {
  const std::string side = attrs.String("split");
  if (side.empty()) return std::nullopt;
  return ValidationSplit{side == "validation",
                         attrs.Decimal("validation_rate")};
}

class StoreExamplesKernel {
 public:
  explicit StoreExamplesKernel(const Attrs& attrs)
      : folder_(attrs.String("folder")),
        totals_{Size(attrs, "tokens"), Size(attrs, "sentences"),
                Size(attrs, "documents"), attrs.Bool("has_wide_ids")},
        fingerprint_(attrs.Int("fingerprint")),
        split_(ReadSplit(attrs)),
        cut_{Size(attrs, "max_seq_length"), Size(attrs, "part_index"),
             Size(attrs, "part_count"), attrs.Bool("in_stripes")},
        options_(attrs.String("strategy"), attrs.Int("packed_length"),
                 attrs.Decimal("short_seq_rate"),
                 attrs.Bool("separates_blocks")),
        shuffle_(attrs.Bool("shuffle")) {}

  void Compute(const Context& context) const {
    Store().With(
        [&](const TokenStore& store) { WriteExamples(store, context); });
  }

 private:
  void WriteExamples(const TokenStore& store, const Context& context) const {
    const auto pass = context.Input(0, "pass_key").Vector<int64_t>();
    const auto number = context.Input(1, "group").Scalar<int64_t>();
    const Key key = Key::Of(context.Input(2, "group_key").Vector<int64_t>());
    const auto special = context.Input(3, "sep_and_cls").Vector<int32_t>(2);
    const StoreGroup group(
        store, cut_, number,
        shuffle_ ? std::optional(Key::Of(pass)) : std::nullopt);
    const PackedGroup packed(group, options_, shuffle_, key);
    const auto& examples = packed.examples();
    std::vector<int32_t> ids;
    std::vector<int64_t> splits = {0};
    ids.reserve(examples.id_count());
    const auto labels = context.VectorOutput<bool>(2, examples.size());
    for (size_t i = 0; i < examples.size(); ++i) {
      labels[i] = packed.Append(i, {special[0], special[1]}, ids, splits);
    }
    context.CopyToOutput<int32_t>(0, ids);
    context.CopyToOutput<int64_t>(1, splits);
  }

  // Maps the store on the first call, since a graph may be built on a machine
  // that never runs it.
  const MappedStore& Store() const {
    const std::scoped_lock lock(mutex_);
    if (!store_) {
      store_ = std::make_unique<MappedStore>(folder_, totals_, split_);
    }
    if (std::cmp_not_equal(store_->Fingerprint(), fingerprint_)) {
      Refuse(folder_, " is another store than the dataset was made from.");
    }
    return *store_;
  }

  std::string folder_;
  StoreTotals totals_;
  int64_t fingerprint_;
  std::optional<ValidationSplit> split_;
  StoreCut cut_;
  PackOptions options_;
  bool shuffle_;
  mutable std::mutex mutex_;
  mutable std::unique_ptr<MappedStore> store_;
};

const bool kStoreExamples = Register<StoreExamplesKernel>({
    .name = "BertprepStoreExamples",
    .inputs = {"pass_key: int64", "group: int64", "group_key: int64",
               "sep_and_cls: int32"},
    .outputs = {"packed_ids: int32", "segment_splits: int64",
                "pair_labels: bool"},
    .attrs = {"folder: string", "tokens: int >= 0", "sentences: int >= 0",
              "documents: int >= 0", "has_wide_ids: bool", "fingerprint: int",
              "split: string", "validation_rate: string",
              "max_seq_length: int >= 1", "part_index: int >= 0",
              "part_count: int >= 1", "strategy: string", "packed_length: int",
              "short_seq_rate: string", "shuffle: bool",
              "separates_blocks: bool = false", "in_stripes: bool = false"},
});

}  // namespace
}  // namespace bertprep::ops
