#ifndef BERTPREP_CC_CORE_PASSES_MODEL_H_
#define BERTPREP_CC_CORE_PASSES_MODEL_H_

// The seam between the passes and a kind of tokenizer. The passes cut a window
// into runs, and settle most of them from the table of words and the cache. A
// model says where to cut, splits the fresh runs, and has a slow path.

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

// Where the scan cuts. The first two drop ASCII's space, tab, LF and CR.
enum class Cuts : uint8_t {
  kAroundMarks,    // At those spaces, and around ASCII's punctuation.
  kBetweenSpaces,  // At those spaces.
  kBeforeSpaces,   // Before each ' ' that follows no white space.
  kByteLevel,      // Where GPT-2's pattern surely does, outside white space.
};

struct RunRules {
  Cuts cuts;
  bool folds_case = false;  // The scan lower-cases ASCII.
  // The extent of a run in the table of words leaves out a leading space.
  bool trims_space = false;
  bool has_hard_starts = false;  // `Model::IsStartHard` may be true.
  int cache_bits = 13;  // The cache has 2^cache_bits entries for this model.

  bool DropsSpaces() const { return cuts <= Cuts::kBetweenSpaces; }
  // What follows each excerpt in a window, before the scan.
  char separator() const { return DropsSpaces() ? ' ' : '\0'; }
};

// Tokenizes whatever the passes cannot. It belongs to one Tokenizer.
class SlowPath {
 public:
  virtual ~SlowPath() = default;

  // Appends the pieces of `range`, which has no typed token and whose ends are
  // those of a segment or places to cut. It may stop once `out` has `full_size`
  // pieces. Returns how far it has read.
  virtual size_t AppendRange(std::string_view text, Extent range, Edges edges,
                             Pieces& out, size_t full_size) = 0;

  // Appends the pieces of the hard run at `cursor`, and moves past it. It may
  // take more runs of the excerpt, and replace the pieces of earlier ones.
  virtual void AppendHardRun(const Window::Excerpt& excerpt,
                             Window::Cursor& cursor, Pieces& out) = 0;
};

// It is never modified once it is made, so threads share it.
class Model {
 public:
  // Which texts the passes can take. The slow path takes the others whole.
  enum class Fit : uint8_t { kAll, kSome, kNone };

  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  virtual ~Model() = default;

  const Vocab& vocab() const { return vocab_; }
  const AddedTokens& added() const { return added_; }
  const RunRules& rules() const { return rules_; }
  const WordTable& words() const { return words_; }
  // Tells this model from every other that the process has made.
  uint64_t serial() const { return serial_; }

  virtual Fit FitFor(const Pieces& out) const = 0;
  // Asked only if the fit is kSome.
  virtual bool Fits(std::string_view /*text*/) const { return true; }

  // Whether the text from `begin` to `pos` and the text after `pos` can be
  // tokenized apart. No typed token lies between the two places.
  virtual bool MayCut(std::string_view text, size_t begin,
                      size_t pos) const = 0;

  // Whether the first run of the segment at `pos` differs from a like run
  // elsewhere, and so is hard.
  virtual bool IsStartHard(std::string_view /*text*/, size_t /*pos*/,
                           bool /*with_origins*/) const {
    return false;
  }

  // Gives each fresh miss of the window its pieces, or marks it as hard.
  virtual void SplitFresh(const Backend& backend, Window& window) const = 0;

  virtual std::unique_ptr<SlowPath> NewSlowPath(Window& window) const = 0;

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
