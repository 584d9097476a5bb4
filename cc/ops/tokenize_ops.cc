#include <algorithm>
#include <cstdint>

#include "cc/core/pieces.h"
#include "cc/core/tokenizer.h"
#include "cc/ops/context.h"
#include "cc/ops/registry.h"
#include "cc/ops/vocab_input.h"

namespace bertprep::ops {
namespace {

// Tokenizes every text of a tensor of any shape, one ragged row for each.
// `starts` and `ends` are empty unless `with_offsets`.
class TokenizeKernel {
 public:
  explicit TokenizeKernel(const Attrs& attrs)
      : vocab_(attrs), with_offsets_(attrs.Bool("with_offsets")) {}

  void Compute(const Context& context) const {
    const auto compiled = vocab_.Get(context);
    const auto texts = context.Input(1, "text").Strings();
    Pieces pieces{.with_origins = with_offsets_};
    Tokenizer(*compiled).TokenizeBatch(
        texts, pieces, context.VectorOutput<int64_t>(1, texts.size() + 1));

    std::ranges::copy(pieces.ids.span(),
                      context.VectorOutput<int32_t>(0, pieces.size()).begin());
    const auto origins = pieces.origins.span();
    const auto starts = context.VectorOutput<int64_t>(2, origins.size());
    const auto ends = context.VectorOutput<int64_t>(3, origins.size());
    for (size_t i = 0; i < origins.size(); ++i) {
      starts[i] = origins[i].extent.begin;
      ends[i] = origins[i].extent.end;
    }
  }

 private:
  VocabInput vocab_;
  bool with_offsets_;
};

const bool kTokenize = Register<TokenizeKernel>({
    .name = "BertprepTokenize",
    .inputs = {"vocab: string", "text: string"},
    .outputs = {"ids: int32", "row_splits: int64", "starts: int64",
                "ends: int64"},
    .attrs = {"vocab_digest: string", "with_offsets: bool = false"},
});

}  // namespace
}  // namespace bertprep::ops
