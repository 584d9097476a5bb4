#ifndef BERTPREP_CC_CORE_READING_BLOCK_CUT_H_
#define BERTPREP_CC_CORE_READING_BLOCK_CUT_H_

// A file is read in blocks, by workers that do not communicate. The readers of
// two neighbouring blocks agree on their border (the cut) by examining the same
// 64 KiB of the file (the window).

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace bertprep {

inline constexpr size_t kCutWindowBytes = size_t{1} << 16;

// Returns where in `window` one block ends and the next begins. In order of
// choice:
//
//   1. before a blank line, if one is among the first `document_reach` bytes;
//   2. at the first line's end, or the window's if it `ends_file`;
//   3. before the last space;
//   4. before the last character that is a word on its own, or else the last.
//
// The separator goes to the later block, which can thus tell whether it begins
// in the middle of a document or line. Moving a window forward by
// `document_reach` or more never moves the cut back.
size_t FindCut(std::string_view window, bool ends_file, size_t document_reach);

// Returns the border between blocks that FindCut chooses in the kCutWindowBytes
// from `pos` on, as an offset in `text`. Refuses a `pos` outside `text`.
size_t NextCut(std::string_view text, int64_t pos, bool text_ends_file,
               size_t document_reach);

// Returns the end of the first document that has text from `pos` on, as a
// ValidationSplit sees documents. Returns nothing if more text is needed to
// tell.
std::optional<size_t> NextDocumentEnd(std::string_view text, size_t pos,
                                      bool text_ends_file, bool is_one_line);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_READING_BLOCK_CUT_H_
