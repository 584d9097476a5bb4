#include "cc/python/tf_records.h"

#include <pybind11/stl.h>

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "cc/core/formats/placed_texts.h"
#include "cc/core/tfrecord/example_text.h"
#include "cc/core/tfrecord/tfrecord.h"
#include "cc/python/unlocked.h"

namespace bertprep::python {
namespace {

namespace py = pybind11;

// `ids_type` is the subclass of bytes that marks a document of ids.
py::object AsBytes(ExampleText::Document document, const py::type& ids_type) {
  py::bytes bytes(document.bytes);
  return document.holds_ids ? ids_type(bytes) : py::object(bytes);
}

// Returns the documents of the whole records that `data` begins with, how many
// bytes those take, and an error message if a damaged record follows them.
std::tuple<PlacedTexts, size_t, std::string> ReadTfRecords(
    std::string_view data, int64_t number,
    const std::vector<std::string>& features, size_t max_size) {
  const Unlocked unlocked;
  ExampleText reader(features);
  PlacedTexts::Builder documents;
  std::string_view rest = data;
  std::string damage;
  try {
    for (; const auto record = TakeTfRecord(rest, max_size); ++number) {
      try {
        const auto [bytes, holds_ids] = reader.Read(*record);
        documents.Add({number, bytes, holds_ids});
      } catch (const std::invalid_argument& fault) {
        documents.End(number, /*holds_ids=*/false, fault.what());
      }
    }
  } catch (const std::invalid_argument& fault) {
    damage = fault.what();
  }
  return {std::move(documents).Finish(), data.size() - rest.size(), damage};
}

}  // namespace

void DefineTfRecords(py::module_& module) {
  module.def("read_tf_records", ReadTfRecords);
  module.def("starts_with_tf_record", StartsWithTfRecord);
  module.def("is_example", IsExample);
  module.def("example_text", [](std::string_view example,
                                const std::vector<std::string>& features,
                                const py::type& ids_type) {
    return AsBytes(ExampleText(features).Read(example), ids_type);
  });
}

}  // namespace bertprep::python
