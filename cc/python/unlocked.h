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

  // Takes the GIL back. During interpreter shutdown, Python kills a daemon
  // thread here by unwinding its stack, which would abort the process. So the
  // thread sleeps until the process exits instead.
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
