#ifndef BERTPREP_CC_CORE_READING_SENTENCE_BATCH_H_
#define BERTPREP_CC_CORE_READING_SENTENCE_BATCH_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cc/core/reading/document_reader.h"
#include "cc/core/reading/text_check.h"
#include "cc/core/text/pieces.h"
#include "cc/core/tokenizer/compiled_vocab.h"

namespace bertprep {

// Collects sentences to tokenize them as one batch. Their bytes must stay valid
// until then.
//
// White space affects the ids of every model but WordPiece. For those models, a
// sentence includes the white space before it, so that a document gets the same
// ids as its whole text would. A record's text is taken as it is, and a file's
// without a BOM and with LF for CRLF.
class SentenceBatch {
 public:
  // Invalid bytes that `check` has skipped are removed before tokenizing.
  SentenceBatch(const CompiledVocab& compiled, const ReadOptions& options,
                const TextCheck& check);

  size_t size() const { return texts_.size(); }

  // Whether tokenizing now would change the ids of the unfinished document.
  bool must_wait() const { return joins_ && has_open_document_; }

  // Starts a new document. Its first sentence includes the white space from
  // `begin` on, or none if `begin` is null.
  void StartDocument(const char* begin, bool is_record);

  // Adds a sentence to the current document. It may be merged into the previous
  // sentence, unless that is one of the first `settled` in the batch.
  void Add(std::string_view text, size_t settled);

  // Gives the last sentence the spaces that end a record, and ends its
  // document.
  void EndRecord(std::string_view record);

  // Appends the batch's ids to `out`, and empties the batch. Returns the offset
  // in `out` of each sentence, and of the end of the last.
  std::span<const int64_t> Tokenize(Pieces& out);

 private:
  struct Traits {
    bool is_of_record;
    // Whether the sentence directly continues the previous one's document.
    bool goes_on;
  };

  void Clean();
  void TokenizeWithOrigins(Pieces& out);
  void JoinDocuments();

  const CompiledVocab& compiled_;
  const ReadOptions& options_;
  const TextCheck& check_;
  const bool minds_spaces_;
  // Whether a sentence keeps the white space before it, for a tokenizer whose
  // ids depend on it. False if each line is an example of its own.
  const bool keeps_spaces_;
  // Whether each document must be tokenized whole, and then divided into
  // sentences by its offsets.
  const bool joins_;

  std::vector<std::string_view> texts_;
  // One for each sentence, if white space affects the model's ids.
  std::vector<Traits> traits_;
  std::deque<std::string> copies_;
  std::vector<int64_t> splits_;

  const char* text_end_ = nullptr;  // Where the next sentence begins.
  bool is_record_ = false;
  bool has_open_document_ = false;

  // The texts that are tokenized with offsets, and the first sentence of each.
  std::vector<std::string_view> wholes_;
  std::vector<size_t> firsts_;
  std::vector<int64_t> whole_splits_;
  Pieces placed_ = {.with_origins = true};
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_READING_SENTENCE_BATCH_H_
