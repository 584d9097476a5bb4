#include "cc/python/learning.h"

#include <pybind11/stl.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cc/core/learning/vocab_learner.h"
#include "cc/core/learning/word_counts.h"
#include "cc/core/vocab/vocab.h"
#include "cc/python/texts.h"
#include "cc/python/unlocked.h"

namespace bertprep::python {
namespace {

namespace py = pybind11;

void AddTexts(WordCounts& counts, const py::handle& sequence, size_t threads) {
  Texts texts(sequence, "texts");
  const Unlocked unlocked;
  counts.AddTexts(texts.Utf8(threads), threads);
}

py::list TakeLines(WordCounts& counts, size_t count) {
  py::list parts;
  for (std::string& part : counts.TakeLines(count)) {
    parts.append(py::bytes(std::exchange(part, {})));
  }
  return parts;
}

}  // namespace

void DefineLearning(py::module_& module) {
  py::class_<WordCounts>(module, "WordCounts")
      .def(py::init([](std::string_view serialized_vocab) {
        return WordCounts(Vocab(serialized_vocab));
      }))
      .def_property_readonly("is_empty", &WordCounts::empty)
      .def_property_readonly("memory_bytes", &WordCounts::MemoryBytes)
      .def_property_readonly("too_long_count", &WordCounts::too_long_count)
      .def("add_texts", AddTexts)
      .def("take_lines", TakeLines)
      .def("add_lines", &WordCounts::AddLines, WhileUnlocked())
      .def("add_weighted_lines", &WordCounts::AddWeightedLines, WhileUnlocked())
      .def("keep_commonest", &WordCounts::KeepCommonest, WhileUnlocked());

  py::class_<VocabLearner>(module, "VocabLearner")
      .def(
          py::init<const WordCounts&, std::vector<std::string>, size_t, bool>(),
          WhileUnlocked())
      .def_property_readonly("least_full_size", &VocabLearner::least_full_size)
      .def_property_readonly("rounds_left", &VocabLearner::rounds_left)
      .def("run_round", &VocabLearner::RunRound, WhileUnlocked())
      .def("tokens", &VocabLearner::Tokens);
}

}  // namespace bertprep::python
