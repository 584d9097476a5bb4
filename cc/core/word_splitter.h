#ifndef BERTPREP_CC_CORE_WORD_SPLITTER_H_
#define BERTPREP_CC_CORE_WORD_SPLITTER_H_

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "cc/core/normalizer.h"
#include "cc/core/pieces.h"
#include "cc/core/vocab.h"

namespace bertprep {

// The part that a normalized character plays in splitting text into words.
enum class WordRole : uint8_t { kLetter, kSpace, kAlone };

WordRole RoleOf(char32_t code, const VocabOptions& options);

struct Word {
  Extent extent = {};
  bool too_long = false;  // Past the limit; `chars` is then incomplete.
  std::vector<Char> chars;
};

// Cuts text into normalized words at spaces, punctuation and ideographs.
class WordSplitter {
 public:
  explicit WordSplitter(const VocabOptions& options)
      : options_(options), normalizer_(options) {}

  // Starts on `range` of `text`, which begins and ends between words.
  void Start(std::string_view text, Extent range);

  // The next word, valid until the next call; null after the last.
  const Word* Next();

 private:
  const Char* Peek();
  void TakeIntoWord();

  const VocabOptions& options_;
  Normalizer normalizer_;
  std::string_view text_;
  Extent unread_ = {};
  std::span<const Char> pending_;
  Word word_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_WORD_SPLITTER_H_
