// The op that packs a group of documents into examples.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "cc/core/base/error.h"
#include "cc/core/packing/packing.h"
#include "cc/core/packing/strategies.h"
#include "cc/core/packing/text_group.h"
#include "cc/ops/runtime/context.h"
#include "cc/ops/runtime/ragged.h"
#include "cc/ops/runtime/registry.h"

namespace bertprep::ops {
namespace {

// Reads three inputs in a row: ids, sentence splits and document splits.
Documents DocumentsInput(const Context& context, int first) {
  const auto ids = context.Input(first, "ids").Vector<int32_t>();
  const RowSplits sentences(context.Input(first + 1, "sentence_splits"),
                            ids.size());
  const RowSplits documents(context.Input(first + 2, "document_splits"),
                            sentences.rows());
  for (const auto splits : {sentences.span(), documents.span()}) {
    if (std::ranges::adjacent_find(splits) != splits.end()) {
      Refuse("a sentence or document is empty; leave it out.");
    }
  }
  return {ids, sentences.span(), documents.span()};
}

TextGroup GroupWithPartners(const Context& context, int first,
                            const Documents& documents) {
  const size_t count = documents.document_splits.size() - 1;
  const auto families = context.Input(first, "families").Vector<int64_t>(count);
  if (!std::ranges::is_sorted(families)) Refuse("families must never fall.");
  const auto choices =
      context.Input(first + 4, "spare_choices").Vector<int64_t>(count);
  return TextGroup(
      documents, DocumentsInput(context, first + 1),
      {{families.begin(), families.end()}, {choices.begin(), choices.end()}});
}

// Only next_sentence reads the inputs from `families` on.
class PackExamplesKernel {
 public:
  explicit PackExamplesKernel(const Attrs& attrs)
      : options_(attrs.String("strategy"), attrs.Int("max_seq_length"),
                 attrs.Decimal("short_seq_rate")),
        shuffle_(attrs.Bool("shuffle")) {
    if (options_.strategy == Strategy::kBestFit) {
      Refuse("this op has no [CLS] for packed; use pretraining_dataset.");
    }
  }

  void Compute(const Context& context) const {
    const Key key = Key::Of(context.Input(0, "key").Vector<int64_t>());
    const auto& sep_id = context.Input(1, "sep_id").Scalar<int32_t>();
    const Documents documents = DocumentsInput(context, 2);
    const TextGroup group = options_.strategy == Strategy::kNextSentence
                                ? GroupWithPartners(context, 5, documents)
                                : TextGroup(documents);
    const PackedGroup packed(group, options_, shuffle_, key);
    const Examples& examples = packed.examples();
    const size_t segments = examples.size() * examples.segment_count();
    packed.Write({0, examples.size()}, {sep_id, kNoId},
                 context.VectorOutput<int32_t>(0, examples.id_count()),
                 context.VectorOutput<int64_t>(1, segments + 1),
                 context.VectorOutput<bool>(2, examples.labels.size()));
    context.Output<int64_t>(3, {}).front() =
        static_cast<int64_t>(examples.kept_count);
  }

 private:
  PackOptions options_;
  bool shuffle_;
};

const bool kPackExamples = Register<PackExamplesKernel>({
    .name = "BertprepPackExamples",
    .inputs = {"key: int64", "sep_id: int32", "ids: int32",
               "sentence_splits: int64", "document_splits: int64",
               "families: int64", "spare_ids: int32",
               "spare_sentence_splits: int64", "spare_document_splits: int64",
               "spare_choices: int64"},
    .outputs = {"packed_ids: int32", "segment_splits: int64",
                "is_random_next: bool", "kept_count: int64"},
    .attrs = {"strategy: string", "max_seq_length: int",
              "short_seq_rate: string", "shuffle: bool"},
});

}  // namespace
}  // namespace bertprep::ops
