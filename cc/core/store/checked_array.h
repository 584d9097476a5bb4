#ifndef BERTPREP_CC_CORE_STORE_CHECKED_ARRAY_H_
#define BERTPREP_CC_CORE_STORE_CHECKED_ARRAY_H_

// An array in a memory-mapped file. Each chunk's checksum is verified when the
// chunk is first read, so damage is never read as data, and opening a store
// does not read it all.

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cc/core/base/crc.h"
#include "cc/core/base/error.h"

namespace bertprep {

inline constexpr size_t kChunkBytes = size_t{1} << 14;

// Returns the CRC-32C of each kChunkBytes of `bytes`. The last chunk may be
// shorter.
inline std::vector<uint32_t> ChunkChecksums(std::string_view bytes) {
  std::vector<uint32_t> checksums;
  for (size_t pos = 0; pos < bytes.size(); pos += kChunkBytes) {
    checksums.push_back(Crc32c(bytes.substr(pos, kChunkBytes)));
  }
  return checksums;
}

struct StoredArray {
  std::string name;  // The array's name in error messages.
  std::string_view bytes;
  std::span<const uint32_t> checksums;
};

// A read-only view of a StoredArray that verifies chunks on first use. It is
// thread-safe.
template <typename T>
class CheckedArray {
 public:
  // If `last` is given, the values are row splits, which must increase strictly
  // from 0 to `last`.
  explicit CheckedArray(StoredArray stored,
                        std::optional<size_t> last = std::nullopt)
      : stored_(std::move(stored)),
        values_(reinterpret_cast<const T*>(stored_.bytes.data()),
                stored_.bytes.size() / sizeof(T)),
        last_(last),
        is_checked_((stored_.bytes.size() + kChunkBytes - 1) / kChunkBytes) {
    if (is_checked_.size() != stored_.checksums.size() ||
        (last && (values_.empty() || (*this)[0] != 0 ||
                  std::cmp_not_equal((*this)[size() - 1], *last)))) {
      RefuseAt(0);
    }
  }

  size_t size() const { return values_.size(); }
  T operator[](size_t index) const { return Read(index, index + 1)[0]; }

  std::span<const T> Read(size_t begin, size_t end) const {
    if (begin > end || end > size()) RefuseAt(begin);
    for (size_t i = begin / kChunkSize; i * kChunkSize < end; ++i) {
      if (!is_checked_[i].load(std::memory_order_relaxed)) Check(i);
    }
    return values_.subspan(begin, end - begin);
  }

  // The values without verification, for a search. Confirm its result with
  // `Read`.
  std::span<const T> unchecked() const { return values_; }

  [[noreturn]] void RefuseAt(size_t index) const {
    Refuse(stored_.name, " is damaged near value ", index,
           "; copy the store again, or run the command that wrote it.");
  }

 private:
  static constexpr size_t kChunkSize = kChunkBytes / sizeof(T);

  void Check(size_t chunk) const {
    const size_t begin = chunk * kChunkSize;
    if (Crc32c(stored_.bytes.substr(chunk * kChunkBytes, kChunkBytes)) !=
        stored_.checksums[chunk]) {
      RefuseAt(begin);
    }
    // Include the next chunk's first value, to check the order across chunks
    // too.
    const auto splits =
        values_.subspan(begin, std::min(kChunkSize + 1, size() - begin));
    if (last_ && (std::ranges::adjacent_find(splits, std::greater_equal()) !=
                      splits.end() ||
                  std::cmp_less(splits.front(), 0) ||
                  std::cmp_greater(splits.back(), *last_))) {
      RefuseAt(begin);
    }
    is_checked_[chunk].store(true, std::memory_order_relaxed);
  }

  StoredArray stored_;
  std::span<const T> values_;
  std::optional<size_t> last_;
  mutable std::vector<std::atomic<bool>> is_checked_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_STORE_CHECKED_ARRAY_H_
