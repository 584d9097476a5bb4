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

// Gives what ReferenceTokenizer gives, quickly. It lays texts end to end in a
// Window, and each step of the work is one pass over all of them: see
// backends/passes.h. So give it many texts at once.
//
// A Tokenizer is cheap to make, and belongs to the thread that made it.
// Every function refuses a text of more than kMaxTextBytes.
class Tokenizer {
 public:
  static constexpr size_t kNoLimit = kMaxTextBytes * 32;

  // Enough pieces for most text of so many bytes, so that they seldom move.
  static size_t LikelyCount(size_t bytes) {
    return std::min(bytes, kMaxTextBytes) / 4 + Window::kSlack;
  }

  // `compiled` must outlive the tokenizer.
  explicit Tokenizer(const CompiledVocab& compiled,
                     const Backend& backend = ActiveBackend());

  // Says that the texts are words which were split apart. Byte-level BPE then
  // takes each as if a space stood before it.
  void TakeTextsAsWords() { adds_prefix_ = options_.byte_level; }

  // Appends the pieces of every text. Those of text i are from row_splits[i] to
  // row_splits[i + 1], so `row_splits` is one longer than `texts`.
  void TokenizeBatch(std::span<const std::string_view> texts, Pieces& out,
                     std::span<int64_t> row_splits);

  // The same for the first pieces of each text: those that lie in about its
  // first reaches[i] bytes, or fewer. On return, reaches[i] is how many bytes
  // they stand for, which is the text's size if they are all of its pieces.
  void TokenizeStarts(std::span<const std::string_view> texts,
                      std::span<size_t> reaches, Pieces& out,
                      std::span<int64_t> row_splits);

  // Appends the first `limit` pieces of `text` to `out`, and stops reading soon
  // after them. Returns how far it has read.
  size_t Tokenize(std::string_view text, Pieces& out, size_t limit = kNoLimit);

  // Whether every text with this `start` has the same first `limit` pieces.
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
  const Backend backend_;
  Window& window_;
  const std::unique_ptr<SlowPath> slow_;
  const char separator_;
  bool adds_prefix_;
  bool marks_starts_ = false;  // In this call.
  // Most texts have no typed token. So short ones are added unsearched, and a
  // whole window is searched at once, until one is found.
  bool meets_typed_tokens_ = false;
  Model::Fit fit_ = Model::Fit::kAll;  // In this call.
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TOKENIZER_TOKENIZER_H_
