#include "cc/python/tokens.h"

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "cc/core/base/pages.h"
#include "cc/core/base/threads.h"
#include "cc/core/tokenizer/offsets.h"
#include "cc/core/tokenizer/reference_tokenizer.h"
#include "cc/core/tokenizer/tokenizer.h"
#include "cc/python/arrow_texts.h"
#include "cc/python/outputs.h"
#include "cc/python/texts.h"
#include "cc/python/unlocked.h"

namespace bertprep::python {
namespace {

namespace py = pybind11;

struct Tokens {
  Pieces pieces;
  Offsets offsets;
};

// Tokenizes the texts in `portion`, on one thread. `row_ends` gets where each
// row ends, counted from the portion's first token.
template <typename AnyTokenizer>
Tokens TokenizePortion(AnyTokenizer&& tokenizer, const Texts& texts,
                       Portion portion, bool offsets,
                       std::span<int64_t> row_ends) {
  Tokens out;
  const size_t likely = Tokenizer::LikelyCount(texts.Length(portion));
  PreferHugePages(out.pieces.ids.Room(likely), likely * sizeof(int32_t));
  if (offsets) out.offsets.Reserve(likely);
  Buffer<char> scratch;
  std::vector<std::string_view> batch;
  std::vector<int64_t> splits;
  utf8::CharacterCounter counter;
  Pieces placed{.with_origins = true};
  for (; portion.begin < portion.end; portion.begin += batch.size()) {
    batch.resize(texts.CountWithin(portion, Offsets::kBatchBytes));
    splits.resize(batch.size() + 1);
    texts.Utf8(portion.begin, batch, scratch);
    placed.Truncate(0);
    const auto first = static_cast<int64_t>(offsets ? out.pieces.size() : 0);
    tokenizer.TokenizeBatch(batch, offsets ? placed : out.pieces, splits);
    for (size_t i = 0; i < batch.size(); ++i) {
      row_ends[portion.begin + i] = first + splits[i + 1];
      if (!offsets) continue;
      texts.AppendOffsets(
          portion.begin + i, batch[i],
          placed.origins.span().first(splits[i + 1]).subspan(splits[i]),
          counter, out.offsets);
    }
    out.pieces.ids.Extend(placed.ids.span());
  }
  return out;
}

// Copies the tokens that the threads made separately into one set of arrays.
void Join(const Division& division, std::vector<Tokens>& portions, bool offsets,
          std::span<int64_t> row_ends, Outputs& outputs) {
  std::vector<size_t> firsts = {0};
  for (const Tokens& portion : portions)
    firsts.push_back(firsts.back() + portion.pieces.size());
  const auto ids = outputs.Vector<int32_t>("ids", firsts.back());
  const auto beside = [&](const char* name) {
    return offsets ? outputs.Vector<int64_t>(name, ids.size())
                   : std::span<int64_t>();
  };
  const auto starts = beside("starts");
  const auto ends = beside("ends");
  const Unlocked unlocked;
  division.Run([&](Portion portion) {
    const Tokens tokens = std::move(portions[portion.index]);
    const auto first = static_cast<int64_t>(firsts[portion.index]);
    for (size_t i = portion.begin; i < portion.end; ++i) row_ends[i] += first;
    tokens.pieces.ids.CopyTo(ids.subspan(first));
    if (!offsets) return;
    tokens.offsets.starts.CopyTo(starts.subspan(first));
    tokens.offsets.ends.CopyTo(ends.subspan(first));
  });
}

template <typename MakeTokenizer>
py::dict TokenizeWith(MakeTokenizer make, const py::handle& sequence,
                      bool offsets, size_t threads) {
  const Texts texts(sequence, "texts");
  Outputs outputs;
  const auto splits = outputs.Vector<int64_t>("row_splits", texts.size() + 1);
  splits[0] = 0;
  const Division division(texts.size(), threads);
  std::vector<Tokens> portions(division.size());
  {
    const Unlocked unlocked;
    division.Run([&](Portion portion) {
      portions[portion.index] =
          TokenizePortion(make(), texts, portion, offsets, splits.subspan(1));
    });
  }
  if (portions.size() > 1) {
    Join(division, portions, offsets, splits.subspan(1), outputs);
    return outputs.arrays();
  }
  outputs.Adopt("ids", std::move(portions[0].pieces.ids));
  if (offsets) {
    outputs.Adopt("starts", std::move(portions[0].offsets.starts));
    outputs.Adopt("ends", std::move(portions[0].offsets.ends));
  }
  return outputs.arrays();
}

}  // namespace

void DefineTokens(py::module_& module, py::class_<CompiledVocab>& vocab) {
  py::class_<ArrowTexts>(module, "ArrowTexts")
      .def(py::init<const py::handle&>())
      .def_property_readonly("are_texts", &ArrowTexts::are_texts)
      .def("__len__", &ArrowTexts::size);
  vocab.def("tokenize",
            [](const CompiledVocab& compiled, const py::handle& texts,
               bool offsets, size_t threads) {
              return TokenizeWith([&] { return Tokenizer(compiled); }, texts,
                                  offsets, threads);
            });
  vocab.def("tokenize_by_reference", [](const CompiledVocab& compiled,
                                        const py::handle& texts, bool offsets) {
    return TokenizeWith([&] { return ReferenceTokenizer(compiled.vocab); },
                        texts, offsets, 1);
  });
}

}  // namespace bertprep::python
