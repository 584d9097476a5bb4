#include <cstdint>
#include <mutex>
#include <string>
#include <unordered_map>

#include "cc/core/rows/mask.h"
#include "cc/ops/runtime/context.h"
#include "cc/ops/runtime/registry.h"

// The only two stateful ops. tf.random cannot replace them, because once any
// code has called set_seed, it repeats its numbers on every pass over a
// dataset.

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

// Outputs 0, 1, 2 and so on, for the counter of a given name. The counters
// belong to the process and not to the kernel, since tf.data makes new kernels
// for each pass over a dataset.
class CallNumberKernel {
 public:
  explicit CallNumberKernel(const Attrs& attrs)
      : counter_(attrs.String("counter")) {}

  void Compute(const Context& context) const {
    // The counters are never destroyed, since a dataset's threads may outlive
    // main().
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
