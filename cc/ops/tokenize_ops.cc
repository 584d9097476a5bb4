// The ops that tokenize text, and that decode ids to text.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "cc/core/base/buffer.h"
#include "cc/core/base/pages.h"
#include "cc/core/text/pieces.h"
#include "cc/core/tokenizer/offsets.h"
#include "cc/core/tokenizer/tokenizer.h"
#include "cc/core/vocab/detokenize.h"
#include "cc/ops/runtime/context.h"
#include "cc/ops/runtime/ragged.h"
#include "cc/ops/runtime/registry.h"
#include "cc/ops/runtime/vocab_input.h"

namespace bertprep::ops {
namespace {

// Tokenizes a string tensor of any shape, with one ragged row for each text. An
// output is empty unless its `with_` attribute is set. With words, `row_splits`
// groups words into rows and `word_splits` groups pieces into words.
//
// If the vocabulary has no unknown token, an unknown piece gets `unknown_id`,
// and is spelled `unknown_token`, or as its own text if that is empty. An
// unknown piece inside a word gets `unknown_suffix_id` and the suffix
// indicator.
class TokenizeKernel {
 public:
  explicit TokenizeKernel(const Attrs& attrs)
      : vocab_(attrs),
        with_offsets_(attrs.Bool("with_offsets")),
        with_words_(attrs.Bool("with_words")),
        with_pieces_(attrs.Bool("with_pieces")),
        unknown_id_(attrs.Int("unknown_id")),
        unknown_suffix_id_(attrs.Int("unknown_suffix_id")),
        unknown_token_(attrs.String("unknown_token")) {}

  void Compute(const Context& context) const {
    const auto compiled = vocab_.Get(context);
    const Vocab& vocab = compiled->vocab;
    const auto texts = context.Input(1, "text").Strings();
    const auto splits = context.VectorOutput<int64_t>(1, texts.size() + 1);
    Pieces pieces{.with_origins = with_words_ || with_pieces_ ||
                                  vocab.options().split_unknown_characters,
                  .with_unknown_texts = with_pieces_ && unknown_token_.empty()};
    Offsets offsets;
    Tokenizer tokenizer(*compiled);
    if (with_offsets_ && !pieces.with_origins && !RenamesUnknown()) {
      TokenizeInBatches(tokenizer, texts, pieces.ids, offsets, splits);
    } else {
      pieces.with_origins |= with_offsets_;
      tokenizer.TokenizeBatch(texts, pieces, splits);
      if (with_offsets_) offsets.Append(pieces.origins.span(), std::identity());
    }
    Output(context, 2, std::move(offsets.starts));
    Output(context, 3, std::move(offsets.ends));
    Spell(
        vocab, pieces,
        context.VectorOutput<TF_TString>(5, with_pieces_ ? pieces.size() : 0));
    if (with_words_) {
      GroupWords(context, pieces.origins.span(), splits);
    } else {
      context.VectorOutput<int64_t>(4, 0);
    }
    context.WithIntegerTypeOf(0, [&]<typename T>() {
      if (std::is_same_v<T, int32_t> && !RenamesUnknown()) {
        Output(context, 0, std::move(pieces.ids));
      } else {
        WriteIds(pieces, context.VectorOutput<T>(0, pieces.size()));
      }
    });
  }

 private:
  // Tokenizes in small batches and converts each batch's origins to offsets at
  // once, since the origins of a large tensor would not fit in the CPU's cache.
  static void TokenizeInBatches(Tokenizer& tokenizer,
                                std::span<const std::string_view> texts,
                                Buffer<int32_t>& ids, Offsets& offsets,
                                std::span<int64_t> splits) {
    size_t total_bytes = 0;
    for (const std::string_view text : texts) total_bytes += text.size();
    const size_t likely = Tokenizer::LikelyCount(total_bytes);
    PreferHugePages(ids.Room(likely), likely * sizeof(int32_t));
    offsets.Reserve(likely);
    splits[0] = 0;
    Pieces batch{.with_origins = true};
    while (!texts.empty()) {
      size_t count = 0;
      for (size_t bytes = 0;
           count < texts.size() && bytes < Offsets::kBatchBytes; ++count) {
        bytes += texts[count].size() + 1;
      }
      batch.Truncate(0);
      tokenizer.TokenizeBatch(texts.first(count), batch,
                              splits.first(count + 1));
      for (int64_t& split : splits.first(count + 1))
        split += static_cast<int64_t>(ids.size());
      ids.Extend(batch.ids.span());
      offsets.Append(batch.origins.span(), std::identity());
      texts = texts.subspan(count);
      splits = splits.subspan(count);
    }
  }

  // Outputs `values`. A large buffer is not copied, since a copy would cause
  // page faults. A small one is, so that the output does not hold on to the
  // buffer's spare capacity.
  template <typename T>
  static void Output(const Context& context, int index, Buffer<T> values) {
    constexpr size_t kLargeBytes = 1 << 16;
    if (values.span().size_bytes() >= kLargeBytes) {
      context.AdoptAsOutput(index, std::move(values));
    } else {
      values.CopyTo(context.VectorOutput<T>(index, values.size()));
    }
  }

  bool RenamesUnknown() const {
    return unknown_id_ != kNoId || unknown_suffix_id_ != kNoId;
  }

  template <typename T>
  void WriteIds(const Pieces& pieces, std::span<T> out) const {
    const std::span<const int32_t> ids = pieces.ids.span();
    std::copy_n(ids.data(), ids.size(), out.data());
    if (!RenamesUnknown()) return;
    for (size_t i = 0; i < ids.size(); ++i) {
      if (ids[i] != kNoId) continue;
      const bool is_suffix =
          pieces.with_origins && !pieces.origins.span()[i].starts_word;
      out[i] = static_cast<T>(is_suffix ? unknown_suffix_id_ : unknown_id_);
    }
  }

  void Spell(const Vocab& vocab, const Pieces& pieces,
             std::span<TF_TString> out) const {
    auto unknown_text = pieces.unknown_texts.begin();
    for (size_t i = 0; i < out.size(); ++i) {
      if (const int32_t id = pieces.ids.span()[i]; id != kNoId) {
        Assign(vocab.token(id), out[i]);
        continue;
      }
      std::string unknown = pieces.origins.span()[i].starts_word
                                ? ""
                                : vocab.options().suffix_indicator;
      unknown += pieces.with_unknown_texts ? *unknown_text++ : unknown_token_;
      Assign(unknown, out[i]);
    }
  }

  // Writes the output `word_splits`, and converts `splits` from indexes of
  // pieces to indexes of words.
  static void GroupWords(const Context& context,
                         std::span<const Origin> origins,
                         std::span<int64_t> splits) {
    const size_t words = std::ranges::count_if(origins, &Origin::starts_word);
    const auto word_splits = context.VectorOutput<int64_t>(4, words + 1);
    int64_t word = 0;
    int64_t piece = 0;
    for (int64_t& split : splits) {
      for (; piece < split; ++piece) {
        word_splits[word] = piece;
        word += origins[piece].starts_word ? 1 : 0;
      }
      split = word;
    }
    word_splits.back() = piece;
  }

  VocabInput vocab_;
  bool with_offsets_;
  bool with_words_;
  bool with_pieces_;
  int64_t unknown_id_;
  int64_t unknown_suffix_id_;
  std::string unknown_token_;
};

// Joins each row of ids into a text. An id past the vocabulary is spelled
// `unknown_token`, or refused if that is empty.
class DetokenizeKernel {
 public:
  explicit DetokenizeKernel(const Attrs& attrs)
      : vocab_(attrs),
        unknown_token_(attrs.String("unknown_token")),
        skip_special_tokens_(attrs.Bool("skip_special_tokens")) {}

  void Compute(const Context& context) const {
    const auto compiled = vocab_.Get(context);
    DetokenizeOptions options{.skip_special_tokens = skip_special_tokens_};
    if (!unknown_token_.empty()) options.unknown = unknown_token_;
    context.Input(1, "ids").WithIntegers([&](auto ids) {
      const RowSplits splits(context.Input(2, "row_splits"), ids.size());
      const auto texts = context.VectorOutput<TF_TString>(0, splits.rows());
      std::string text;
      for (size_t row = 0; row < splits.rows(); ++row) {
        Detokenize(compiled->vocab, splits.Row(ids, row), options, text);
        Assign(text, texts[row]);
      }
    });
  }

 private:
  VocabInput vocab_;
  std::string unknown_token_;
  bool skip_special_tokens_;
};

const bool kTokenize = Register<TokenizeKernel>({
    .name = "BertprepTokenize",
    .inputs = {"vocab: string", "text: string"},
    .outputs = {"ids: T", "row_splits: int64", "starts: int64", "ends: int64",
                "word_splits: int64", "pieces: string"},
    .attrs = {"vocab_digest: string", "T: {int32, int64} = DT_INT32",
              "with_offsets: bool = false", "with_words: bool = false",
              "with_pieces: bool = false", "unknown_id: int = -1",
              "unknown_suffix_id: int = -1", "unknown_token: string = ''"},
});

const bool kDetokenize = Register<DetokenizeKernel>({
    .name = "BertprepDetokenize",
    .inputs = {"vocab: string", "ids: T", "row_splits: int64"},
    .outputs = {"texts: string"},
    .attrs = {"vocab_digest: string", "T: {int32, int64}",
              "unknown_token: string", "skip_special_tokens: bool = false"},
});

}  // namespace
}  // namespace bertprep::ops
