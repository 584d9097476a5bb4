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

// A byte range of a text file, or one whole record. If a validation split or
// document hashes are wanted, a block must hold whole documents, unless each
// file is one document.
struct Block {
  std::string_view text;
  int64_t file;
  // The byte offset in the file. For records, any increasing number will do.
  int64_t offset;
  std::string_view file_name;  // The file's name in error messages.
  // Whether `text` is one record, and so a whole document, instead of a byte
  // range of a text file.
  bool is_record = false;
  // Whether this record's bytes are int32 ids instead of text.
  bool holds_ids = false;
};

// An external tokenizer. It appends the ids of the UTF-8 `texts` to `ids`, and
// sets `ends[i]` to the size of `ids` after text i.
using OtherTokenizer =
    std::function<void(std::span<const std::string_view> texts,
                       Buffer<int32_t>& ids, std::span<int64_t> ends)>;

struct ReadOptions {
  DocumentEnd document_end = DocumentEnd::kBlankLine;
  // Whether the lines of text files, and of records, are cut into sentences.
  bool split_text = false;
  bool split_records = false;
  // Whether to skip the rest of a line that began before the block.
  bool skip_line_tails = false;
  // If each file is one document, the validation split is applied only to
  // records, since only the caller has the start of each text file.
  std::optional<ValidationSplit> split = std::nullopt;
  // Whether to hash each document, which a token store needs for a later
  // validation split.
  bool hashes_documents = false;
  // Whether the text is already split into words, so that only spaces and
  // punctuation end them. An id that continues a word then carries the flag
  // kJoinsWord.
  bool is_segmented = false;
  // Whether only the first sentences with ids are tokenized, and the rest of
  // the text is only checked.
  bool is_glance = false;
  // If set, this is called instead of the built-in tokenizer.
  OtherTokenizer other = nullptr;
};

// Ids grouped into sentences, and sentences into documents. No sentence or
// document is empty.
struct TokenizedDocuments {
  struct Start {
    int64_t file;
    int64_t offset;
    // Whether the document might have begun in an earlier block.
    bool is_continued;
  };

  Pieces pieces;
  // The index in `pieces` of each sentence's first token, and then the number
  // of tokens.
  std::vector<int64_t> sentence_splits = {0};
  // The index of each document's first sentence, and then the number of
  // sentences.
  std::vector<int64_t> document_splits = {0};
  std::vector<Start> starts;
  // Each document's hash. Empty unless `ReadOptions::hashes_documents` is set.
  std::vector<uint32_t> hashes;
};

// Tokenizes the blocks in order of file and offset, joining contiguous ones. A
// line without tokens counts as blank. Every block must pass `check`. A record
// of ids becomes one sentence, without its padding, first [CLS] and last [SEP].
TokenizedDocuments ReadDocuments(const CompiledVocab& compiled,
                                 std::span<Block> blocks,
                                 const ReadOptions& options, TextCheck& check);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_READING_DOCUMENT_READER_H_
