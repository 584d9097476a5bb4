#ifndef BERTPREP_CC_OPS_RUNTIME_STATUS_H_
#define BERTPREP_CC_OPS_RUNTIME_STATUS_H_

#include <exception>
#include <memory>
#include <new>
#include <stdexcept>

#include "cc/ops/runtime/tf_c_api.h"

namespace bertprep::ops {

// Translates between TF_Status and exceptions, in both directions.
class Status {
 public:
  TF_Status* get() const { return status_.get(); }

  // Throws if the last call that was given this status failed.
  void Check() const {
    if (const TF_Code code = TF_GetCode(get()); code != TF_OK) {
      throw Error(code, TF_Message(get()));
    }
  }

  // Runs `body`. If it throws, stores the error in this status and returns
  // false.
  template <typename Body>
  bool Try(Body body) const noexcept {
    try {
      body();
      return true;
    } catch (const Error& error) {
      TF_SetStatus(get(), error.code, error.what());
    } catch (const std::invalid_argument& error) {
      TF_SetStatus(get(), TF_INVALID_ARGUMENT, error.what());
    } catch (const std::bad_alloc&) {
      TF_SetStatus(get(), TF_RESOURCE_EXHAUSTED,
                   "out of memory; use a smaller batch or shorter texts.");
    } catch (const std::exception& error) {
      TF_SetStatus(get(), TF_INTERNAL, error.what());
    }
    return false;
  }

 private:
  struct Error : std::runtime_error {
    Error(TF_Code code, const char* message)
        : std::runtime_error(message), code(code) {}
    TF_Code code;
  };

  std::unique_ptr<TF_Status, decltype(&TF_DeleteStatus)> status_{
      TF_NewStatus(), TF_DeleteStatus};
};

}  // namespace bertprep::ops

#endif  // BERTPREP_CC_OPS_RUNTIME_STATUS_H_
