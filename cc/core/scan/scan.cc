#include "cc/core/scan/scan.h"

#include <cstdlib>
#include <string>
#include <vector>

#include "cc/core/base/error.h"

namespace bertprep {
namespace {

std::vector<Backend> DetectBackends() {
  std::vector<Backend> backends;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
      __builtin_cpu_supports("bmi2")) {
    backends.push_back(kAvx2Backend);
  }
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
         " does not run on this processor; unset it, or use one of: ", names,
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
