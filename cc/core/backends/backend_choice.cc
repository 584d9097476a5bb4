#include "cc/core/backends/backend_choice.h"

#include <cstdlib>
#include <string>
#include <vector>

#include "cc/core/base/error.h"

namespace bertprep {
namespace {

#ifdef __x86_64__
bool RunsAvx2() {
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
         __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
}

// VBMI2 is not used, but it identifies the processors (Ice Lake, Zen 4 and
// later) that run 512-bit vectors without lowering their clock.
[[maybe_unused]] bool RunsAvx512() {
  return RunsAvx2() && __builtin_cpu_supports("avx512f") &&
         __builtin_cpu_supports("avx512bw") &&
         __builtin_cpu_supports("avx512dq") &&
         __builtin_cpu_supports("avx512vbmi2");
}
#endif

std::vector<Backend> DetectBackends() {
  std::vector<Backend> backends;
#ifdef __x86_64__
#ifndef BERTPREP_EMULATE_AVX512
  if (RunsAvx512()) backends.push_back(kAvx512Backend);
#endif
  if (RunsAvx2()) backends.push_back(kAvx2Backend);
#ifdef BERTPREP_EMULATE_AVX512
  backends.push_back(kAvx512Backend);
#endif
#endif
#ifdef __aarch64__
  backends.push_back(kNeonBackend);
#endif
  backends.push_back(kScalarBackend);
  return backends;
}

Backend ChooseBackend() {
  const char* const forced = std::getenv("TF_BERTPREP_BACKEND");
  if (forced == nullptr || *forced == '\0') return AvailableBackends().front();
  std::string names;
  for (const Backend& backend : AvailableBackends()) {
    if (backend.name == forced) return backend;
    names.append(names.empty() ? "" : ", ").append(backend.name);
  }
  Refuse("TF_BERTPREP_BACKEND=", Quoted(forced),
         " names no back end that runs here; unset it, or use one of: ", names,
         ".");
}

}  // namespace

std::span<const Backend> AvailableBackends() {
  static const auto& backends = *new std::vector(DetectBackends());
  return backends;
}

const Backend& ActiveBackend() {
  static const Backend backend = ChooseBackend();
  return backend;
}

}  // namespace bertprep
