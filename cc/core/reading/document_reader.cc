#include "cc/core/reading/document_reader.h"

#include <algorithm>
#include <cstddef>
#include <string>
#include <tuple>
#include <utility>

#include "cc/core/base/error.h"
#include "cc/core/reading/sentence_batch.h"
#include "cc/core/reading/sentences.h"
#include "cc/core/reading/token_guard.h"

namespace bertprep {
namespace {

std::span<const int32_t> Stripped(std::span<const int32_t> ids,
                                  const VocabOptions& special) {
  const auto drop_first = [&](int32_t id) {
    const bool drops = id != kNoId && !ids.empty() && ids.front() == id;
    if (drops) ids = ids.subspan(1);
    return drops;
  };
  const auto drop_last = [&](int32_t id) {
    const bool drops = id != kNoId && !ids.empty() && ids.back() == id;
    if (drops) ids = ids.first(ids.size() - 1);
    return drops;
  };
  while (drop_last(special.pad_id) || drop_first(special.pad_id)) {
  }
  drop_first(special.cls_id);
  drop_last(special.sep_id);
  return ids;
}

class Reader {
 public:
  Reader(const CompiledVocab& compiled, const ReadOptions& options,
         const TextCheck& check, TokenizedDocuments& out)
      : compiled_(compiled),
        options_(options),
        out_(out),
        sentences_(compiled, options, check),
        guard_(compiled) {}

  void ReadRecord(const Block& block) {
    if (options_.split && !options_.split->Keeps(DocumentHash(block.text)))
      return;
    sentences_.StartDocument(block.text.data(), /*is_record=*/true);
    ForEachLine(block.text, [&](std::string_view line) {
      AddSentences(line, options_.split_records);
    });
    sentences_.EndRecord(block.text);
    Add({block.text, {block.file, block.offset, false}, Ending::kAlways});
  }

  void ReadIds(const Block& block, TextCheck& check) {
    if (options_.is_segmented) {
      Refuse(block.file_name, " holds ids, which show no spaces; drop ",
             "segmented=True.");
    }
    Flush();
    const size_t count = block.text.size() / sizeof(int32_t);
    int32_t* const room = out_.pieces.ids.Room(count);
    block.text.copy(reinterpret_cast<char*>(room), count * sizeof(int32_t));
    const auto ids = Stripped({room, count}, compiled_.vocab.options());
    const int32_t size = compiled_.vocab.size();
    const auto foreign = std::ranges::find_if(
        ids, [&](int32_t id) { return id < 0 || id >= size; });
    if (foreign != ids.end()) {
      check.Fault([&] {
        return std::string(block.file_name) + ": the id " +
               std::to_string(*foreign) + " is not in this vocabulary of " +
               std::to_string(size) + " tokens; pass the one that made it.";
      });
      return;
    }
    if (options_.split && !options_.split->Keeps(DocumentHash(ids))) return;
    if (ids.data() != room) std::ranges::copy(ids, room);
    out_.pieces.ids.Commit(ids.size());
    start_ = {block.file, block.offset, false};
    EndSentence(static_cast<int64_t>(out_.pieces.size()));
    EndDocument(std::span<const int32_t>(room, ids.size()));
  }

  void ReadText(const Block& block, std::optional<uint32_t> hash = {}) {
    bool is_tail = block.offset > 0;
    sentences_.StartDocument(block.text.data(), /*is_record=*/false);
    ForEachLine(block.text, [&](std::string_view line) {
      const size_t first = sentences_.size();
      if (!is_tail || !options_.skip_line_tails) {
        AddSentences(line, options_.split_text);
      }
      const size_t pos = line.data() - block.text.data();
      const bool is_last = pos + line.size() + 1 >= block.text.size();
      const Ending ending = is_last ? Ending::kAlways : EndingOfLine(is_tail);
      if (ending == Ending::kAlways ||
          (ending == Ending::kIfBlank && sentences_.size() == first)) {
        sentences_.StartDocument(nullptr, /*is_record=*/false);
      }
      Add({line,
           {block.file, block.offset + static_cast<int64_t>(pos), is_tail},
           ending,
           hash});
      is_tail = false;
    });
  }

  // Divides the block into documents as ValidationSplit does, by the text
  // alone, so that their hashes are the same for any vocabulary.
  void ReadHashedText(const Block& block) {
    const bool is_one_line = options_.document_end == DocumentEnd::kLine;
    for (size_t pos = 0; pos < block.text.size();) {
      std::string_view text = block.text.substr(pos);
      text = text.substr(0, FirstDocumentSize(text, is_one_line));
      const uint32_t hash = DocumentHash(text);
      if (!options_.split || options_.split->Keeps(hash)) {
        ReadText({text, block.file, block.offset + static_cast<int64_t>(pos),
                  block.file_name},
                 hash);
      }
      pos += text.size();
    }
  }

  // Tokenizes the waiting text, whose bytes must stay valid until this call.
  void Flush() {
    if (waiting_.empty()) return;
    const std::span<const int64_t> splits = sentences_.Tokenize(out_.pieces);
    size_t sentence = 0;
    for (const auto& [text, start, ending, hash, end_sentence] : waiting_) {
      if (IsDocumentEmpty()) {
        start_ = {start.file, start.offset,
                  start.is_continued || start_.is_continued};
        document_ = text;
      }
      document_ = {document_.begin(), text.end()};
      const bool is_blank = splits[sentence] == splits[end_sentence];
      while (sentence < end_sentence) EndSentence(splits[++sentence]);
      if (ending == Ending::kAlways ||
          (ending == Ending::kIfBlank && is_blank)) {
        EndDocument(document_, hash);
      }
    }
    waiting_.clear();
  }

 private:
  enum class Ending : uint8_t { kNever, kIfBlank, kAlways };

  // A line or record that is queued for the tokenizer's next batch. Whether it
  // is blank, and so ends a document, is known only after it is tokenized.
  struct Waiting {
    std::string_view text;
    TokenizedDocuments::Start start;
    // Whether this text ends its document: never, only if it is blank, or
    // always.
    Ending ending;
    // The document's hash, if known.
    std::optional<uint32_t> hash = std::nullopt;
    size_t end_sentence = 0;
  };

  static constexpr size_t kBatchSize = 512;

  template <typename Body>
  static void ForEachLine(std::string_view text, Body body) {
    for (size_t pos = 0; pos < text.size();) {
      const size_t end = std::min(text.find('\n', pos), text.size());
      body(text.substr(pos, end - pos));
      pos = end + 1;
    }
  }

  Ending EndingOfLine(bool is_tail) const {
    if (options_.document_end == DocumentEnd::kLine) return Ending::kAlways;
    return options_.document_end == DocumentEnd::kBlankLine && !is_tail
               ? Ending::kIfBlank
               : Ending::kNever;
  }

  void AddSentences(std::string_view line, bool splits) {
    const size_t settled = waiting_.empty() ? 0 : waiting_.back().end_sentence;
    if (splits) {
      SentenceSplitter splitter(line);
      if (!options_.other) guard_.StartLine(line);
      for (size_t begin = 0, end = 0; end < line.size();) {
        end += splitter.Next().size();
        if (guard_.Forbids(end)) continue;
        sentences_.Add(line.substr(begin, end - begin), settled);
        begin = end;
      }
    } else if (!line.empty()) {
      sentences_.Add(line, settled);
    }
  }

  // Queues `text` for tokenizing, with the sentences that were added since the
  // previous call.
  void Add(const Waiting& text) {
    waiting_.emplace_back(text).end_sentence = sentences_.size();
    if (std::max(waiting_.size(), sentences_.size()) >= kBatchSize &&
        !sentences_.must_wait())
      Flush();
  }

  void EndSentence(int64_t end) {
    if (end > out_.sentence_splits.back()) out_.sentence_splits.push_back(end);
  }

  int64_t SentenceCount() const { return std::ssize(out_.sentence_splits) - 1; }

  bool IsDocumentEmpty() const {
    return SentenceCount() == out_.document_splits.back();
  }

  template <typename TextOrIds>
  void EndDocument(TextOrIds document, std::optional<uint32_t> hash = {}) {
    if (!IsDocumentEmpty()) {
      out_.document_splits.push_back(SentenceCount());
      out_.starts.push_back(start_);
      if (options_.hashes_documents) {
        out_.hashes.push_back(hash ? *hash : DocumentHash(document));
      }
    }
    start_.is_continued = false;
  }

  const CompiledVocab& compiled_;
  const ReadOptions& options_;
  TokenizedDocuments& out_;

  std::vector<Waiting> waiting_;
  SentenceBatch sentences_;
  TokenGuard guard_;

  // The start and the text so far of the document that is being read.
  TokenizedDocuments::Start start_ = {};
  std::string_view document_;
};

bool Touch(const Block& first, const Block& second) {
  return first.file == second.file &&
         std::cmp_equal(second.offset - first.offset, first.text.size());
}

// Removes the first block and any that follow it contiguously in the same file,
// and returns them as one block. The result's text may point into `scratch`.
Block TakeJoined(std::span<Block>& blocks, std::string& scratch) {
  size_t count = 1;
  while (count < blocks.size() && Touch(blocks[count - 1], blocks[count])) {
    ++count;
  }
  Block joined = blocks.front();
  if (count > 1) {
    scratch.clear();
    for (const Block& block : blocks.first(count)) scratch += block.text;
    joined.text = scratch;
  }
  blocks = blocks.subspan(count);
  return joined;
}

}  // namespace

DocumentEnd ParseDocumentEnd(std::string_view name) {
  if (name == "blank_line") return DocumentEnd::kBlankLine;
  if (name == "line") return DocumentEnd::kLine;
  if (name == "file") return DocumentEnd::kFile;
  Refuse("documents=", Quoted(name),
         R"( is unknown; use "blank_line", "line" or "file".)");
}

TokenizedDocuments ReadDocuments(const CompiledVocab& compiled,
                                 std::span<Block> blocks,
                                 const ReadOptions& options, TextCheck& check) {
  constexpr int64_t kMaxOffset = int64_t{1} << 62;
  size_t bytes = 0;
  for (const Block& block : blocks) {
    if (block.offset < 0 || block.offset > kMaxOffset) {
      Refuse("the offset ", block.offset, " is out of range.");
    }
    bytes += block.text.size();
  }
  std::ranges::stable_sort(blocks, {}, [](const Block& block) {
    return std::tuple(block.file, block.offset, block.text.size());
  });

  TokenizedDocuments documents;
  documents.pieces.ids.Room(bytes / 4);
  Reader reader(compiled, options, check, documents);
  std::string scratch;
  while (!blocks.empty()) {
    if (const Block& record = blocks.front(); record.is_record) {
      if (record.holds_ids) {
        reader.ReadIds(record, check);
      } else {
        check.Record(record.file_name, record.offset, record.text);
        reader.ReadRecord(record);
      }
      blocks = blocks.subspan(1);
      continue;
    }
    // Queued text might point into `scratch`, which the next line reuses.
    reader.Flush();
    const Block joined = TakeJoined(blocks, scratch);
    check.File(joined.file_name, joined.offset, joined.text);
    if ((options.split || options.hashes_documents) &&
        options.document_end != DocumentEnd::kFile) {
      reader.ReadHashedText(joined);
    } else {
      reader.ReadText(joined);
    }
  }
  reader.Flush();
  return documents;
}

}  // namespace bertprep
