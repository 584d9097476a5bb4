// tf_bertprep._core: the core for NumPy. tf_bertprep/_core.pyi has the types.

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <string>
#include <string_view>
#include <vector>

#include "cc/core/backends/backend_choice.h"
#include "cc/core/base/limits.h"
#include "cc/core/rows/mask.h"
#include "cc/core/tokenizer/compiled_vocab.h"
#include "cc/python/corpus.h"
#include "cc/python/decoding.h"
#include "cc/python/examples.h"
#include "cc/python/formats.h"
#include "cc/python/graph_tables.h"
#include "cc/python/learning.h"
#include "cc/python/lists.h"
#include "cc/python/rows.h"
#include "cc/python/shards.h"
#include "cc/python/tf_records.h"
#include "cc/python/token_printer.h"
#include "cc/python/tokens.h"

namespace bertprep::python {

namespace py = pybind11;

PYBIND11_MODULE(_core, module) {
  module.attr("VOCAB_FORMAT_VERSION") = Vocab::kNewestFormat;
  module.attr("MAX_VOCAB_TOKENS") = kMaxVocabTokens;
  module.attr("MAX_VOCAB_BYTES") = kMaxVocabBytes;
  module.attr("MAX_ADDED_TOKEN_BYTES") = kMaxAddedTokenBytes;
  module.attr("MAX_ROW_LENGTH") = kMaxRowLength;
  module.attr("MAX_OUTPUT_SIZE") = kMaxOutputSize;
  module.def("backend", [] { return ActiveBackend().name; });
  module.def("digest", Digest);
  module.def("as_lists", AsLists);
  module.def("check_replacement_rates", [](double mask, double random) {
    ReplacementRates{mask, random}.Check();
  });
  module.def("normalized", [](std::string_view serialized_vocab,
                              std::vector<std::string> tokens) {
    const Vocab vocab(serialized_vocab);
    for (std::string& token : tokens)
      token = Normalized(token, vocab.options());
    return tokens;
  });
  DefineCorpus(module);
  DefineExamples(module);
  DefineFormats(module);
  DefineLearning(module);
  DefineShards(module);
  DefineTokenPrinter(module);
  DefineTfRecords(module);

  py::class_<CompiledVocab> vocab(module, "CompiledVocab");
  vocab.def(py::init<std::string_view>())
      .def_property_readonly("memory_bytes", &CompiledVocab::MemoryBytes);
  DefineTokens(module, vocab);
  DefineDecoding(vocab);
  DefineRows(module, vocab);
  DefineGraphTables(module, vocab);
}

}  // namespace bertprep::python
