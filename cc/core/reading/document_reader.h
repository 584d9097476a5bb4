#ifndef BERTPREP_CC_CORE_READING_DOCUMENT_READER_H_
#define BERTPREP_CC_CORE_READING_DOCUMENT_READER_H_

// Blocks of a corpus -> documents of tokenized sentences.

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "cc/core/lookup/compiled_vocab.h"
#include "cc/core/words/pieces.h"

namespace bertprep {

enum class DocumentEnd : uint8_t { kBlankLine, kLine, kFile };

// From "blank_line", "line" or "file".
DocumentEnd ParseDocumentEnd(std::string_view name);

// A stretch of a text file, cut by FindCut, or one whole record.
struct Block {
  std::string_view text;
  int64_t file;
  int64_t offset;              // In bytes. A record's only has to rise.
  std::string_view file_name;  // For messages.
};

struct ReadOptions {
  DocumentEnd document_end = DocumentEnd::kBlankLine;
  bool are_records = false;  // Each block is one document.
  bool split_sentences = false;
  // Leaves out the rest of a line that began before the block.
  bool skip_line_tails = false;
};

// No sentence or document is empty.
struct TokenizedDocuments {
  struct Start {
    int64_t file;
    int64_t offset;
    bool is_continued;  // The document may have begun in an earlier block.
  };

  Pieces pieces;
  std::vector<int64_t> sentence_splits = {0};  // Of the pieces.
  std::vector<int64_t> document_splits = {0};  // Of the sentences.
  std::vector<Start> starts;
};

// Reads the blocks in the order of their places, joining those that touch. A
// line without tokens is blank. Refuses what is not UTF-8 text, naming its
// place.
TokenizedDocuments ReadDocuments(const CompiledVocab& compiled,
                                 std::span<Block> blocks,
                                 const ReadOptions& options);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_READING_DOCUMENT_READER_H_
