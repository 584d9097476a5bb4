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

// Sentences that wait to be tokenized together. Their bytes must stay valid
// until then.
//
// Spaces matter to any model but WordPiece. For those, a sentence has the
// spaces before it, and the ids of a document are those of its whole text: of a
// record as it is, and of a file without a BOM and with LF for CRLF.
class SentenceBatch {
 public:
  // Bytes that `check` has skipped are left out.
  SentenceBatch(const CompiledVocab& compiled, const ReadOptions& options,
                const TextCheck& check);

  size_t size() const { return texts_.size(); }

  // Whether tokenizing now would change the ids of the open document.
  bool must_wait() const { return joins_ && has_open_document_; }

  // The next sentence begins a document, and has the spaces from `begin` on. If
  // that is null, it has none.
  void StartDocument(const char* begin, bool is_record);

  // Adds a sentence of the open document. It may join the one before it, unless
  // that is among the first `settled`.
  void Add(std::string_view text, size_t settled);

  // Gives the last sentence the spaces that end a record, and ends its
  // document.
  void EndRecord(std::string_view record);

  // Appends the ids to `out`, and empties the batch. Returns where each
  // sentence's begin there, and where the last one's end.
  std::span<const int64_t> Tokenize(Pieces& out);

 private:
  struct Traits {
    bool is_of_record;
    bool goes_on;  // It begins where the sentence before it ends.
  };

  void Clean();
  void TokenizeWithOrigins(Pieces& out);
  void JoinDocuments();

  const CompiledVocab& compiled_;
  const ReadOptions& options_;
  const TextCheck& check_;
  const bool minds_spaces_;
  const bool keeps_spaces_;  // False if each line is an example of its own.
  const bool joins_;  // A document is tokenized whole, and divided by offsets.

  std::vector<std::string_view> texts_;
  std::vector<Traits> traits_;  // One for each sentence, if `minds_spaces_`.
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
