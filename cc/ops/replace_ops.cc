#include <cstdint>
#include <utility>

#include "cc/core/base/error.h"
#include "cc/core/rows/mask.h"
#include "cc/ops/runtime/context.h"
#include "cc/ops/runtime/ragged.h"
#include "cc/ops/runtime/registry.h"
#include "cc/ops/runtime/seed_input.h"

namespace bertprep::ops {
namespace {

// Replaces each id with the mask token or a random id, or keeps it. Each row's
// random key mixes the seed with that row of `context_ids`, which holds the
// full row that `ids` were selected from, if it is known.
class ReplaceKernel {
 public:
  explicit ReplaceKernel(const Attrs& attrs) : seed_(attrs) {}

  void Compute(const Context& context) const {
    const int64_t vocab_size = context.Input(4, "vocab_size").Scalar<int64_t>();
    const int64_t mask_token = context.Input(5, "mask_token").Scalar<int64_t>();
    const ReplacementRates rates{
        context.Input(6, "mask_token_rate").Scalar<double>(),
        context.Input(7, "random_token_rate").Scalar<double>()};
    rates.Check();
    const Seed seed = seed_.Get(context, 8);

    context.WithIntegerTypeOf(0, [&]<typename T>() {
      if (vocab_size < 1 || !std::in_range<T>(vocab_size - 1) ||
          !std::in_range<T>(mask_token)) {
        Refuse("vocab_size=", vocab_size, " and mask_token=", mask_token,
               " must fit the dtype of the ids, and the size be 1 or more.");
      }
      const RaggedList<T> inputs(context, 2);
      T* out = context.VectorOutput<T>(0, inputs.values[0].size()).data();
      for (size_t row = 0; row < inputs.rows(); ++row) {
        // Derive a new key, so that the draws differ from those of a selector
        // with the same seed.
        Random random(seed.ForRow(row, inputs.Row(1, row)).Next());
        const auto any_id = [&] { return random.Below(vocab_size); };
        for (const T id : inputs.Row(0, row)) {
          *out++ = rates.Replace<T>(id, mask_token, any_id, random.Fraction());
        }
      }
    });
  }

 private:
  SeedInput seed_;
};

const bool kReplace = Register<ReplaceKernel>({
    .name = "BertprepReplace",
    .inputs = {"ids: T", "context_ids: T", "row_splits: int64",
               "context_splits: int64", "vocab_size: int64",
               "mask_token: int64", "mask_token_rate: double",
               "random_token_rate: double", "seed: int64", "epoch: int64"},
    .outputs = {"replaced: T"},
    .attrs = {"T: {int32, int64}", "seed_is_fresh: bool"},
});

}  // namespace
}  // namespace bertprep::ops
