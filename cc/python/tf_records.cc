#include "cc/python/tf_records.h"

#include <pybind11/stl.h>

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "cc/core/tfrecord/example_text.h"
#include "cc/core/tfrecord/tfrecord.h"

namespace bertprep::python {
namespace {

namespace py = pybind11;

// `ids_type` is the subclass of bytes that marks a document of ids.
py::object AsBytes(ExampleText::Document document, const py::type& ids_type) {
  py::bytes bytes(document.bytes);
  return document.holds_ids ? ids_type(bytes) : py::object(bytes);
}

// Returns the documents of the whole records that `data` begins with, how many
// bytes those take, and what damage follows them, if any. A broken example
// gives a str in place of its document, which says what is wrong.
py::tuple ReadTfRecords(std::string_view data,
                        const std::vector<std::string>& features,
                        size_t max_size, const py::type& ids_type) {
  ExampleText reader(features);
  py::list documents;
  std::string_view rest = data;
  std::string damage;
  try {
    while (const auto record = TakeTfRecord(rest, max_size)) {
      try {
        documents.append(AsBytes(reader.Read(*record), ids_type));
      } catch (const std::invalid_argument& fault) {
        documents.append(fault.what());
      }
    }
  } catch (const std::invalid_argument& fault) {
    damage = fault.what();
  }
  return py::make_tuple(documents, data.size() - rest.size(), damage);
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
