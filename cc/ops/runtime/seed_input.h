#ifndef BERTPREP_CC_OPS_RUNTIME_SEED_INPUT_H_
#define BERTPREP_CC_OPS_RUNTIME_SEED_INPUT_H_

#include <cstdint>

#include "cc/core/rows/mask.h"
#include "cc/ops/runtime/context.h"

namespace bertprep::ops {

// Reads an op's random seed from the consecutive inputs `seed` and `epoch`, and
// the attribute `seed_is_fresh`, which says whether each call gets a new seed.
class SeedInput {
 public:
  explicit SeedInput(const Attrs& attrs)
      : is_fresh_(attrs.Bool("seed_is_fresh")) {}

  Seed Get(const Context& context, int first_input) const {
    return {context.Input(first_input, "seed").Scalar<int64_t>(),
            context.Input(first_input + 1, "epoch").Scalar<int64_t>(),
            is_fresh_};
  }

 private:
  bool is_fresh_;
};

}  // namespace bertprep::ops

#endif  // BERTPREP_CC_OPS_RUNTIME_SEED_INPUT_H_
