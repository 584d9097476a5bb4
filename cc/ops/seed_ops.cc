#include <cstdint>

#include "cc/core/rows/mask.h"
#include "cc/ops/runtime/context.h"
#include "cc/ops/runtime/registry.h"

namespace bertprep::ops {
namespace {

// The one stateful op. tf.random will not do for `seed=None`: once any code has
// called set_seed, it repeats on every pass over a dataset.
class FreshSeedKernel {
 public:
  explicit FreshSeedKernel(const Attrs& /*attrs*/) {}

  static void Compute(const Context& context) {
    context.Output<int64_t>(0, {}).front() = FreshSeed();
  }
};

const bool kFreshSeed = Register<FreshSeedKernel>({
    .name = "BertprepFreshSeed",
    .inputs = {},
    .outputs = {"seed: int64"},
    .attrs = {},
    .is_stateful = true,
});

}  // namespace
}  // namespace bertprep::ops
