#ifndef BERTPREP_CC_CORE_READING_DOCUMENT_READER_H_
#define BERTPREP_CC_CORE_READING_DOCUMENT_READER_H_

// Tokenizes the blocks of a corpus, and finds their documents and sentences.

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "cc/core/reading/text_check.h"
#include "cc/core/reading/validation_split.h"
#include "cc/core/text/pieces.h"
#include "cc/core/tokenizer/compiled_vocab.h"

namespace bertprep {

enum class DocumentEnd : uint8_t { kBlankLine, kLine, kFile };

// Parses "blank_line", "line" or "file".
DocumentEnd ParseDocumentEnd(std::string_view name);

// A stretch of a text file, or one whole record. With a split or with hashes,
// no document may be cut, unless it is a file.
struct Block {
  std::string_view text;
  int64_t file;
  int64_t offset;              // In bytes. A record's only has to rise.
  std::string_view file_name;  // For messages.
  bool is_record = false;      // A record is one document.
  bool holds_ids = false;  // A record whose bytes are int32 ids, and no text.
};

// Appends the ids of `texts`, which are UTF-8, and sets `ends[i]` to their
// count after text i.
using OtherTokenizer =
    std::function<void(std::span<const std::string_view> texts,
                       Buffer<int32_t>& ids, std::span<int64_t> ends)>;

struct ReadOptions {
  DocumentEnd document_end = DocumentEnd::kBlankLine;
  // Whether the lines of text files, and of records, are cut into sentences.
  bool split_text = false;
  bool split_records = false;
  // Leaves out the rest of a line that began before the block.
  bool skip_line_tails = false;
  // With DocumentEnd::kFile the split is applied only to records, since only
  // the caller has the start of each text file.
  std::optional<ValidationSplit> split = std::nullopt;
  bool hashes_documents = false;  // A store needs them to be split later.
  // Only spaces and punctuation end words, so ids may get kJoinsWord.
  bool is_segmented = false;
  OtherTokenizer other = nullptr;  // Replaces the core's tokenizer.
};

// No sentence or document is empty.
struct TokenizedDocuments {
  struct Start {
    int64_t file;
    int64_t offset;
    bool is_continued;  // The document may have begun in an earlier block.
  };

  Pieces pieces;
  std::vector<int64_t> sentence_splits = {0};  // Offsets into the pieces.
  std::vector<int64_t> document_splits = {0};  // Numbers of sentences.
  std::vector<Start> starts;
  std::vector<uint32_t> hashes;  // Empty without `hashes_documents`.
};

// Reads the blocks in order of file and offset, joining those that touch. A
// line without tokens is blank. Every block must pass `check`. A record of
// ids is one sentence, less its padding, first [CLS] and last [SEP].
TokenizedDocuments ReadDocuments(const CompiledVocab& compiled,
                                 std::span<Block> blocks,
                                 const ReadOptions& options, TextCheck& check);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_READING_DOCUMENT_READER_H_
