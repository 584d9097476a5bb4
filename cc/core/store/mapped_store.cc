#include "cc/core/store/mapped_store.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "cc/core/base/error.h"

namespace bertprep {
namespace {

constexpr std::string_view kRemedy =
    "; copy the store again, or run the command that wrote it.";

std::tuple<int64_t, int64_t, int64_t> SizeAndTime(const struct stat& status) {
#ifdef __APPLE__
  const timespec time = status.st_mtimespec;
#else
  const timespec time = status.st_mtim;
#endif
  return {status.st_size, time.tv_sec, time.tv_nsec};
}

size_t ChunkCount(const MappedArray& array) {
  return (array.bytes().size() + kChunkBytes - 1) / kChunkBytes;
}

std::vector<MappedArray> MapArrays(const std::string& folder,
                                   StoreTotals totals) {
  std::vector<MappedArray> arrays = {
      {folder + "/ids.npy", totals.tokens, totals.has_wide_ids ? 4U : 2U},
      {folder + "/sentence_splits.npy", totals.sentences + 1, 8},
      {folder + "/document_splits.npy", totals.documents + 1, 8},
      {folder + "/document_hashes.npy", totals.documents, 4}};
  size_t chunks = 0;
  for (const MappedArray& array : arrays) chunks += ChunkCount(array);
  arrays.emplace_back(folder + "/checksums.npy", chunks, 4);
  return arrays;
}

StoreArrays WithChecksums(std::span<const MappedArray> arrays,
                          bool has_wide_ids) {
  const auto* checksums =
      reinterpret_cast<const uint32_t*>(arrays.back().bytes().data());
  const auto take = [&](const MappedArray& array) {
    const std::span own(checksums, ChunkCount(array));
    checksums += own.size();
    return StoredArray{array.path(), array.bytes(), own};
  };
  return {has_wide_ids, take(arrays[0]), take(arrays[1]), take(arrays[2]),
          take(arrays[3])};
}

}  // namespace

MappedArray::MappedArray(std::string path, size_t count, size_t value_bytes)
    : path_(std::move(path)) {
  struct stat status = {};
  void* start = MAP_FAILED;
  const int file = open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file >= 0 && fstat(file, &status) == 0) {
    start = mmap(nullptr, status.st_size, PROT_READ, MAP_SHARED, file, 0);
  }
  const int error = errno;
  if (file >= 0) close(file);
  if (start == MAP_FAILED) {
    Refuse(path_, " cannot be mapped: ", std::generic_category().message(error),
           ".");
  }
  const size_t size = status.st_size;
  mapping_ = std::make_shared<const Mapping>(start, size);
  size_and_time_ = SizeAndTime(status);
  if (count > size / value_bytes || size % value_bytes != 0) {
    Refuse(path_, " is not as manifest.json describes it", kRemedy);
  }
  bytes_ = mapping_->bytes().substr(size - count * value_bytes);
}

void MappedArray::CheckUnchanged() const {
  struct stat status = {};
  if (mapping_->IsLost() || stat(path_.c_str(), &status) != 0 ||
      SizeAndTime(status) != size_and_time_) {
    Refuse(path_, " has changed while it was read", kRemedy);
  }
}

MappedStore::MappedStore(const std::string& folder, StoreTotals totals,
                         std::optional<ValidationSplit> split)
    : arrays_(MapArrays(folder, totals)),
      store_(WithChecksums(arrays_, totals.has_wide_ids), split),
      fingerprint_(Crc32c(arrays_.back().bytes())) {}

void MappedStore::CheckUnchanged() const {
  for (const MappedArray& array : arrays_) array.CheckUnchanged();
}

}  // namespace bertprep
