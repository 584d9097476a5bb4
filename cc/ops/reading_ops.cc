// The ops that take a corpus from bytes to tokenized documents.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "cc/core/base/error.h"
#include "cc/core/reading/block_cut.h"
#include "cc/core/reading/deck.h"
#include "cc/core/reading/document_reader.h"
#include "cc/ops/runtime/context.h"
#include "cc/ops/runtime/registry.h"
#include "cc/ops/runtime/vocab_input.h"

namespace bertprep::ops {
namespace {

class DealKernel {
 public:
  explicit DealKernel(const Attrs& attrs)
      : deck_{.starts = {},
              .sizes = {},
              .block_size = attrs.Int("block_size"),
              .part_index = attrs.Int("shard_index"),
              .part_count = attrs.Int("shard_count"),
              .block_count = attrs.Int("block_count"),
              .hand_count = attrs.Int("hand_count")},
        shuffle_(attrs.Bool("shuffle")) {}

  void Compute(const Context& context) const {
    Deck deck = deck_;
    deck.starts = context.Input(0, "starts").Vector<int64_t>();
    deck.sizes = context.Input(1, "sizes").Vector<int64_t>(deck.starts.size());
    const Key key = Key::Of(context.Input(3, "key").Vector<int64_t>());
    const std::vector<ItemSpan> spans =
        Deal(deck, context.Input(2, "hand").Scalar<int64_t>(),
             shuffle_ ? std::optional(key) : std::nullopt);
    context.CopyFieldToOutput(0, spans, &ItemSpan::item);
    context.CopyFieldToOutput(1, spans, &ItemSpan::begin);
    context.CopyFieldToOutput(2, spans, &ItemSpan::end);
  }

 private:
  Deck deck_;
  bool shuffle_;
};

// Moves each position forward to the FindCut of the window that begins there.
class FindCutsKernel {
 public:
  explicit FindCutsKernel(const Attrs& attrs)
      : document_reach_(attrs.Int("document_reach")) {}

  void Compute(const Context& context) const {
    const auto texts = context.Input(0, "texts").Strings();
    const auto positions =
        context.Input(1, "positions").Vector<int64_t>(texts.size());
    const auto ends_file =
        context.Input(2, "ends_file").Vector<bool>(texts.size());
    const auto cuts = context.VectorOutput<int64_t>(0, texts.size());
    for (size_t i = 0; i < texts.size(); ++i) {
      cuts[i] = static_cast<int64_t>(
          NextCut(texts[i], positions[i], ends_file[i], document_reach_));
    }
  }

 private:
  size_t document_reach_;
};

// The last three outputs say where each document starts.
class ReadDocumentsKernel {
 public:
  explicit ReadDocumentsKernel(const Attrs& attrs)
      : vocab_(attrs),
        document_end_(ParseDocumentEnd(attrs.String("documents"))),
        skip_line_tails_(attrs.Bool("skip_line_tails")) {}

  void Compute(const Context& context) const {
    const auto compiled = vocab_.Get(context);
    std::vector<Block> blocks = ReadBlocks(context);
    const bool splits = context.Input(6, "split_sentences").Scalar<bool>();
    TextCheck check;
    const TokenizedDocuments documents =
        ReadDocuments(*compiled, blocks,
                      {.document_end = document_end_,
                       .split_text = splits,
                       .split_records = splits,
                       .skip_line_tails = skip_line_tails_},
                      check);

    context.CopyToOutput<int32_t>(0, documents.pieces.ids.span());
    context.CopyToOutput<int64_t>(1, documents.sentence_splits);
    context.CopyToOutput<int64_t>(2, documents.document_splits);
    using Start = TokenizedDocuments::Start;
    context.CopyFieldToOutput(3, documents.starts, &Start::file);
    context.CopyFieldToOutput(4, documents.starts, &Start::offset);
    context.CopyFieldToOutput(5, documents.starts, &Start::is_continued);
  }

 private:
  static std::vector<Block> ReadBlocks(const Context& context) {
    const auto texts = context.Input(1, "texts").Strings();
    const auto files = context.Input(2, "files").Vector<int64_t>(texts.size());
    const auto offsets =
        context.Input(3, "offsets").Vector<int64_t>(texts.size());
    const auto names =
        context.Input(4, "file_names").Vector<TF_TString>(texts.size());
    const bool are_records = context.Input(5, "are_records").Scalar<bool>();
    std::vector<Block> blocks;
    blocks.reserve(texts.size());
    for (size_t i = 0; i < texts.size(); ++i) {
      blocks.push_back(
          {texts[i], files[i], offsets[i], View(names[i]), are_records});
    }
    return blocks;
  }

  VocabInput vocab_;
  DocumentEnd document_end_;
  bool skip_line_tails_;
};

const bool kDeal = Register<DealKernel>({
    .name = "BertprepDeal",
    .inputs = {"starts: int64", "sizes: int64", "hand: int64", "key: int64"},
    .outputs = {"items: int64", "begins: int64", "ends: int64"},
    .attrs = {"block_size: int", "shard_index: int", "shard_count: int",
              "block_count: int", "hand_count: int", "shuffle: bool"},
});

const bool kFindCuts = Register<FindCutsKernel>({
    .name = "BertprepFindCuts",
    .inputs = {"texts: string", "positions: int64", "ends_file: bool"},
    .outputs = {"cuts: int64"},
    .attrs = {"document_reach: int >= 0"},
});

const bool kReadDocuments = Register<ReadDocumentsKernel>({
    .name = "BertprepReadDocuments",
    .inputs = {"vocab: string", "texts: string", "files: int64",
               "offsets: int64", "file_names: string", "are_records: bool",
               "split_sentences: bool"},
    .outputs = {"ids: int32", "sentence_splits: int64",
                "document_splits: int64", "start_files: int64",
                "start_offsets: int64", "is_continued: bool"},
    .attrs = {"vocab_digest: string", "documents: string",
              "skip_line_tails: bool"},
});

}  // namespace
}  // namespace bertprep::ops
