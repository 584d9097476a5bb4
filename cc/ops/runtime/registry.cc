#include "cc/ops/runtime/registry.h"

#include <cstdio>

namespace bertprep::ops {

bool Register(const OpSpec& spec, const KernelCallbacks& callbacks) noexcept {
  const Status status;
  const bool registered = status.Try([&] {
    TF_OpDefinitionBuilder* const op = TF_NewOpDefinitionBuilder(spec.name);
    for (const char* input : spec.inputs) {
      TF_OpDefinitionBuilderAddInput(op, input);
    }
    for (const char* output : spec.outputs) {
      TF_OpDefinitionBuilderAddOutput(op, output);
    }
    for (const char* attr : spec.attrs) TF_OpDefinitionBuilderAddAttr(op, attr);
    // Call this only for a stateful op: TensorFlow 2.16 ignores the argument,
    // and makes the op stateful even for false.
    if (spec.is_stateful) TF_OpDefinitionBuilderSetIsStateful(op, true);
    TF_OpDefinitionBuilderSetShapeInferenceFunction(
        op, TF_ShapeInferenceContextSetUnknownShape);
    TF_RegisterOpDefinition(op, status.get());
    status.Check();

    TF_RegisterKernelBuilder(
        spec.name,
        TF_NewKernelBuilder(spec.name, "CPU", callbacks.create,
                            callbacks.compute, callbacks.destroy),
        status.get());
    status.Check();
  });
  // This runs in a static initializer, which can only report failure on stderr.
  if (!registered) {
    std::fprintf(stderr, "tf_bertprep could not register %s: %s\n", spec.name,
                 TF_Message(status.get()));
  }
  return registered;
}

}  // namespace bertprep::ops
