#include "cc/core/passes/window.h"

#include <memory>

namespace bertprep {

static_assert(sizeof(Window) < size_t{1} << 20, "every thread has one");

Window& Window::OfThisThread() {
  thread_local const auto window = std::make_unique<Window>();
  return *window;
}

}  // namespace bertprep
