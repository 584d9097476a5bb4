#include <cstdint>
#include <mutex>
#include <string>
#include <unordered_map>

#include "cc/core/rows/mask.h"
#include "cc/ops/runtime/context.h"
#include "cc/ops/runtime/registry.h"

// The two stateful ops. tf.random will not do in their place: once any code has
// called set_seed, it repeats on every pass over a dataset.

namespace bertprep::ops {
namespace {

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

// Gives 0, then 1 and so on. The count belongs to the process and not to the
// kernel, since tf.data makes new kernels for each pass.
class CallNumberKernel {
 public:
  explicit CallNumberKernel(const Attrs& attrs)
      : counter_(attrs.String("counter")) {}

  void Compute(const Context& context) const {
    // Never destroyed, since a dataset's threads may outlive main().
    static auto* const counts = new Counts;
    const std::scoped_lock lock(counts->mutex);
    context.Output<int64_t>(0, {}).front() = counts->by_name[counter_]++;
  }

 private:
  struct Counts {
    std::mutex mutex;
    std::unordered_map<std::string, int64_t> by_name;
  };

  std::string counter_;
};

const bool kCallNumber = Register<CallNumberKernel>({
    .name = "BertprepCallNumber",
    .inputs = {},
    .outputs = {"number: int64"},
    .attrs = {"counter: string"},
    .is_stateful = true,
});

}  // namespace
}  // namespace bertprep::ops
