#ifndef BERTPREP_CC_CORE_STORE_MAPPED_STORE_H_
#define BERTPREP_CC_CORE_STORE_MAPPED_STORE_H_

// The files of a token store, mapped into memory. None of them stays open.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

#include "cc/core/store/mapping.h"
#include "cc/core/store/token_store.h"

namespace bertprep {

// The totals in the store's manifest.
struct StoreTotals {
  size_t tokens;
  size_t sentences;
  size_t documents;
  bool has_wide_ids;
};

// The values of a memory-mapped .npy file. They are taken from the end of the
// file, so its header is not parsed.
class MappedArray {
 public:
  MappedArray(std::string path, size_t count, size_t value_bytes);

  const std::string& path() const { return path_; }
  std::string_view bytes() const { return bytes_; }
  void CheckUnchanged() const;

 private:
  std::string path_;
  std::tuple<int64_t, int64_t, int64_t> size_and_time_;
  std::shared_ptr<const Mapping> mapping_;
  std::string_view bytes_;
};

class MappedStore {
 public:
  MappedStore(const std::string& folder, StoreTotals totals,
              std::optional<ValidationSplit> split);

  // Returns `read(store)`, but refuses if any of the store's files has changed
  // by then. That error replaces any from `read`, since the change would be its
  // cause.
  template <typename Read>
  auto With(Read read) const {
    Mapping::Guard();
    try {
      if constexpr (std::is_void_v<decltype(read(store_))>) {
        read(store_);
        CheckUnchanged();
      } else {
        auto result = read(store_);
        CheckUnchanged();
        return result;
      }
    } catch (...) {
      CheckUnchanged();
      throw;
    }
  }

  // These two refuse if the store's files, or only its file of ids, have
  // changed. If a StoreGroup is used once `With` has returned, call the first
  // when packing is done, and the second whenever ids have been copied.
  void CheckUnchanged() const;
  void CheckIdsUnchanged() const { arrays_.front().CheckUnchanged(); }

  // A checksum of the whole store, which identifies it.
  uint32_t Fingerprint() const { return fingerprint_; }

 private:
  // The store's files, with the ids first and the checksums last.
  std::vector<MappedArray> arrays_;
  TokenStore store_;
  uint32_t fingerprint_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_STORE_MAPPED_STORE_H_
