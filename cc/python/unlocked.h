#ifndef BERTPREP_CC_PYTHON_UNLOCKED_H_
#define BERTPREP_CC_PYTHON_UNLOCKED_H_

#include <pybind11/pybind11.h>
#include <unistd.h>

namespace bertprep::python {

// Releases the GIL for its lifetime.
class Unlocked {
 public:
  Unlocked() : state_(PyEval_SaveThread()) {}
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;

  // At exit, Python ends a daemon thread here by unwinding it, which would
  // abort the process. So the thread waits for the exit instead.
  ~Unlocked() {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      while (true) pause();
    }
  }

 private:
  PyThreadState* state_;
};

using WhileUnlocked = pybind11::call_guard<Unlocked>;

}  // namespace bertprep::python

#endif  // BERTPREP_CC_PYTHON_UNLOCKED_H_
