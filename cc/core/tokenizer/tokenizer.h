#ifndef BERTPREP_CC_CORE_TOKENIZER_TOKENIZER_H_
#define BERTPREP_CC_CORE_TOKENIZER_TOKENIZER_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "cc/core/backends/backend_choice.h"
#include "cc/core/base/limits.h"
#include "cc/core/passes/window.h"
#include "cc/core/text/pieces.h"
#include "cc/core/tokenizer/compiled_vocab.h"
#include "cc/core/tokenizer/excerpts.h"

namespace bertprep {

// The fast tokenizer, which must agree with ReferenceTokenizer. It lays texts
// end to end in a Window, and does each step as one SIMD pass over all of them
// (see backends/passes.h), so it is fastest on many texts at once.
//
// A Tokenizer is cheap to construct, and must be used only by the thread that
// made it. Every function refuses a text of more than kMaxTextBytes.
class Tokenizer {
 public:
  static constexpr size_t kNoLimit = kMaxTextBytes * 32;

  // Estimates how many pieces to reserve for `bytes` bytes of text, so that the
  // output seldom has to grow.
  static size_t LikelyCount(size_t bytes) {
    return std::min(bytes, kMaxTextBytes) / 4 + Window::kSlack;
  }

  // Both arguments must outlive the tokenizer.
  explicit Tokenizer(const CompiledVocab& compiled,
                     const Backend& backend = ActiveBackend());

  // Declares that the texts are pre-split words. Byte-level BPE then tokenizes
  // each as if a space preceded it.
  void TakeTextsAsWords() { adds_prefix_ = options_.byte_level; }

  // Appends the pieces of every text. Those of text i are from row_splits[i] to
  // row_splits[i + 1], so `row_splits` is one longer than `texts`.
  void TokenizeBatch(std::span<const std::string_view> texts, Pieces& out,
                     std::span<int64_t> row_splits);

  // As TokenizeBatch, but only for a prefix of each text, of at most about
  // reaches[i] bytes. On return, reaches[i] is the length of the prefix that
  // was tokenized. It equals the text's size if all of the text was.
  void TokenizeStarts(std::span<const std::string_view> texts,
                      std::span<size_t> reaches, Pieces& out,
                      std::span<int64_t> row_splits);

  // Appends the first `limit` pieces of `text` to `out`, and stops reading soon
  // after them. Returns the offset up to which it has read.
  size_t Tokenize(std::string_view text, Pieces& out, size_t limit = kNoLimit);

  // Whether all texts that begin with `start` have the same first `limit`
  // pieces.
  bool Decides(std::string_view start, size_t limit);

 private:
  void Begin(const Pieces& out);
  size_t AddText(std::string_view text, size_t reach, Pieces& out,
                 int64_t& row_end);
  bool FitsThePasses(std::string_view text) const {
    return fit_ == Model::Fit::kAll ||
           (fit_ == Model::Fit::kSome && model_.Fits(text));
  }
  size_t TokenizeSlowly(std::string_view text, Pieces& out, size_t limit);
  void AddExcerpts(Excerpts& excerpts, size_t reach, Pieces& out,
                   int64_t& row_end);
  Window::Excerpt& Add(std::string_view text, Extent range, Edges edges,
                       Pieces& out, int64_t& row_end);
  void MarkStart(Window::Excerpt& excerpt);
  bool HasRoomFor(size_t size) const;
  void AddAgainWithSearch(Pieces& out);
  void Flush(Pieces& out);

  const Model& model_;
  const VocabOptions& options_;
  const Backend& backend_;
  Window& window_;
  const std::unique_ptr<SlowPath> slow_;
  const char separator_;
  bool adds_prefix_;
  // Whether, in the current call, the start of a text, or the text after an
  // added token, might need a prefix space or the slow path.
  bool marks_starts_ = false;
  // Whether an added token has been found in the raw text of any input. Most
  // texts have none, so until then short texts are not searched one by one: the
  // whole window is searched at once.
  bool meets_typed_tokens_ = false;
  // Which texts the SIMD passes can take in the current call.
  Model::Fit fit_ = Model::Fit::kAll;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TOKENIZER_TOKENIZER_H_
