#ifndef BERTPREP_CC_OPS_RUNTIME_REGISTRY_H_
#define BERTPREP_CC_OPS_RUNTIME_REGISTRY_H_

#include <initializer_list>

#include "cc/ops/runtime/context.h"
#include "cc/ops/runtime/status.h"
#include "cc/ops/runtime/tf_c_api.h"

namespace bertprep::ops {

// An op's interface, in the syntax of TensorFlow's op definitions. Saved models
// depend on it: change nothing, and give a new attribute a default.
//
// Output shapes are left unknown, because a C shape function cannot read the
// attributes that decide them. The Python wrappers supply them.
struct OpSpec {
  const char* name;
  std::initializer_list<const char*> inputs;
  std::initializer_list<const char*> outputs;
  std::initializer_list<const char*> attrs;
  bool is_stateful = false;
};

struct KernelCallbacks {
  void* (*create)(TF_OpKernelConstruction*);
  void (*compute)(void*, TF_OpKernelContext*);
  void (*destroy)(void*);
};

bool Register(const OpSpec& spec, const KernelCallbacks& callbacks) noexcept;

// Registers an op and its CPU kernel. Call it from a static initializer.
// `Kernel` is constructed from `Attrs` and has `Compute(const Context&) const`,
// which many threads may run at once. An exception from either becomes the op's
// error status.
template <typename Kernel>
bool Register(const OpSpec& spec) noexcept {
  const auto create = [](TF_OpKernelConstruction* construction) -> void* {
    const Status status;
    Kernel* kernel = nullptr;
    if (!status.Try(
            [&] { kernel = new Kernel(Attrs(construction, status)); })) {
      TF_OpKernelConstruction_Failure(construction, status.get());
    }
    return kernel;
  };
  const auto compute = [](void* state, TF_OpKernelContext* context) {
    const Status status;
    const Kernel& kernel = *static_cast<const Kernel*>(state);
    if (!status.Try([&] { kernel.Compute(Context(context, status)); })) {
      TF_OpKernelContext_Failure(context, status.get());
    }
  };
  const auto destroy = [](void* state) { delete static_cast<Kernel*>(state); };
  return Register(spec, {create, compute, destroy});
}

}  // namespace bertprep::ops

#endif  // BERTPREP_CC_OPS_RUNTIME_REGISTRY_H_
