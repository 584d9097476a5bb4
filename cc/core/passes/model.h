#ifndef BERTPREP_CC_CORE_PASSES_MODEL_H_
#define BERTPREP_CC_CORE_PASSES_MODEL_H_

// The interface between the shared passes and one kind of tokenizer (WordPiece,
// BPE or Unigram). The passes cut text into runs, which are roughly words, and
// find most of them in the word table or the cache. A model says where to cut,
// splits the runs found in neither (the fresh runs), and supplies a slow path.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "cc/core/passes/backend.h"
#include "cc/core/passes/window.h"
#include "cc/core/passes/word_table.h"
#include "cc/core/text/added_tokens.h"
#include "cc/core/text/pieces.h"
#include "cc/core/vocab/vocab.h"

namespace bertprep {

// Where the scan cuts text into runs (roughly words). The first two choices
// drop ASCII's space, tab, LF and CR, and the other two keep every byte.
enum class Cuts : uint8_t {
  // Cuts at ASCII white space, and around each ASCII punctuation mark.
  kAroundMarks,
  kBetweenSpaces,  // Cuts at ASCII white space only.
  kBeforeSpaces,   // Cuts before each ' ' that does not follow white space.
  // Cuts where GPT-2's regular expression is certain to cut, but never inside
  // white space.
  kByteLevel,
};

// A model's settings for the shared passes.
struct RunRules {
  Cuts cuts;
  bool folds_case = false;  // Whether the scan lower-cases ASCII letters.
  // Whether the extent of a word found in the word table excludes a leading
  // space, as RoBERTa's `trim_offsets` asks.
  bool trims_space = false;
  // Whether the first word of a text, or the word after an added token, can
  // ever need the slow path because of its position. See `Model::IsStartHard`.
  bool has_hard_starts = false;
  // The split cache has 2^cache_bits entries for this model.
  int cache_bits = 13;

  bool DropsSpaces() const { return cuts <= Cuts::kBetweenSpaces; }
  // The byte that is put between two texts in a window, so that the scan cuts
  // between them.
  char separator() const { return DropsSpaces() ? ' ' : '\0'; }
};

// The exact, scalar tokenizer for whatever the SIMD passes cannot handle. Each
// Tokenizer has its own, so an implementation is free to keep scratch state.
class SlowPath {
 public:
  virtual ~SlowPath() = default;

  // Appends the pieces of `range`, and returns the offset up to which it has
  // read. `range` must contain no added token that is matched in raw text, and
  // each of its ends must be an end of the text, touch such a token, or be a
  // position at which `Model::MayCut` is true. The function is allowed to stop
  // once `out` has `full_size` pieces.
  virtual size_t AppendRange(std::string_view text, Extent range, Edges edges,
                             Pieces& out, size_t full_size) = 0;

  // Appends the pieces of the run (roughly a word) at `cursor`, which the
  // passes could not split, and advances `cursor`. If the run depends on its
  // context, the function is allowed to consume later runs of the excerpt too,
  // and replace the pieces of earlier ones.
  virtual void AppendHardRun(const Window::Excerpt& excerpt,
                             Window::Cursor& cursor, Pieces& out) = 0;
};

// One kind of tokenizer, compiled for one vocabulary. A model is immutable
// after construction, so threads share it.
class Model {
 public:
  // Which texts the SIMD passes can tokenize. Any other text goes to the slow
  // path as a whole.
  enum class Fit : uint8_t { kAll, kSome, kNone };

  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  virtual ~Model() = default;

  const Vocab& vocab() const { return vocab_; }
  const AddedTokens& added() const { return added_; }
  const RunRules& rules() const { return rules_; }
  const WordTable& words() const { return words_; }
  // An id that is unique among the process's models. It identifies the model's
  // entries in the SplitCache.
  uint64_t serial() const { return serial_; }

  // Which texts the passes can tokenize, given the outputs that `out` asks for.
  virtual Fit FitFor(const Pieces& out) const = 0;
  // Whether the passes can tokenize `text`. Called only if `FitFor` says that
  // they can tokenize some texts but not all.
  virtual bool Fits(std::string_view /*text*/) const { return true; }

  // Whether tokenizing text[begin, pos) and the text from `pos` on separately
  // gives the same pieces as tokenizing them together. The caller ensures that
  // no added token that is matched in raw text lies between `begin` and `pos`.
  virtual bool MayCut(std::string_view text, size_t begin,
                      size_t pos) const = 0;

  // Whether the first run (roughly a word) at `pos`, which starts the text or
  // follows an added token, needs the slow path, because it is tokenized
  // differently from the same bytes in mid-text.
  virtual bool IsStartHard(std::string_view /*text*/, size_t /*pos*/,
                           bool /*with_origins*/) const {
    return false;
  }

  // Gives each of the window's uncached runs (roughly words) its pieces, or
  // flags the run as needing the slow path.
  virtual void SplitFresh(const Backend& backend, Window& window) const = 0;

  virtual std::unique_ptr<SlowPath> NewSlowPath(Window& window) const = 0;

  // The memory of the model's own tables, without that of `words()`.
  virtual size_t MemoryBytes() const = 0;

 protected:
  // `vocab` and `added` must outlive the model.
  Model(const Vocab& vocab, const AddedTokens& added, RunRules rules)
      : vocab_(vocab), added_(added), rules_(rules) {}

  void SetWords(WordTable words) { words_ = std::move(words); }

 private:
  static inline std::atomic<uint64_t> last_serial = 0;

  const Vocab& vocab_;
  const AddedTokens& added_;
  const RunRules rules_;
  const uint64_t serial_ = ++last_serial;
  WordTable words_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_PASSES_MODEL_H_
