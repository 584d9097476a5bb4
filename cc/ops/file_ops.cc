// The op that reads parts of local files. TensorFlow has none that seeks:
// FixedLengthRecordDataset reads through its header, so a file taken in blocks
// would cost the square of its size.

#include <cstddef>
#include <cstdint>
#include <fstream>
#include <ios>
#include <string>
#include <utility>

#include "cc/core/base/error.h"
#include "cc/core/base/limits.h"
#include "cc/ops/runtime/context.h"
#include "cc/ops/runtime/registry.h"

namespace bertprep::ops {
namespace {

// Gives the bytes of each file from `begins` up to `ends`.
class ReadSpansKernel {
 public:
  explicit ReadSpansKernel(const Attrs& /*attrs*/) {}

  static void Compute(const Context& context) {
    const auto paths = context.Input(0, "paths").Strings();
    const auto begins =
        context.Input(1, "begins").Vector<int64_t>(paths.size());
    const auto ends = context.Input(2, "ends").Vector<int64_t>(paths.size());
    const auto sizes =
        context.Input(3, "file_sizes").Vector<int64_t>(paths.size());
    const auto out = context.VectorOutput<TF_TString>(0, paths.size());
    std::string bytes;
    for (size_t i = 0; i < paths.size(); ++i) {
      Read(std::string(paths[i]), begins[i], ends[i], sizes[i], bytes);
      Assign(bytes, out[i]);
    }
  }

 private:
  static void Read(const std::string& path, int64_t begin, int64_t end,
                   int64_t file_size, std::string& bytes) {
    if (begin < 0 || end < begin || end > file_size ||
        std::cmp_greater(end - begin, kMaxTextBytes)) {
      Refuse("the span from ", begin, " to ", end, " is out of range.");
    }
    std::ifstream file(path, std::ios::binary | std::ios::ate);
    if (!file) Refuse(path, " cannot be opened; check that it may be read.");
    if (file.tellg() != file_size) {
      Refuse(path, " had ", file_size, " bytes and now has ", file.tellg(),
             "; keep a corpus unchanged while it is read.");
    }
    bytes.resize(end - begin);
    if (!file.seekg(begin).read(bytes.data(), end - begin)) {
      Refuse(path, ", byte ", begin, ": reading failed.");
    }
  }
};

const bool kReadSpans = Register<ReadSpansKernel>({
    .name = "BertprepReadSpans",
    .inputs = {"paths: string", "begins: int64", "ends: int64",
               "file_sizes: int64"},
    .outputs = {"texts: string"},
    .attrs = {},
});

}  // namespace
}  // namespace bertprep::ops
