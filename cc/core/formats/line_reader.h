#ifndef BERTPREP_CC_CORE_FORMATS_LINE_READER_H_
#define BERTPREP_CC_CORE_FORMATS_LINE_READER_H_

// Cuts a file into numbered lines, for the formats that are read in order.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>

#include "cc/core/base/buffer.h"

namespace bertprep {

// Removes Unicode white space from both ends, as Python's `str.strip` does.
std::string_view Trimmed(std::string_view text);

inline bool IsBlank(std::string_view text) { return Trimmed(text).empty(); }

// LF, CRLF and CR each end a line. A BOM at the start is dropped. The message
// of each refusal begins with "line N: ", and the caller adds the file's name.
class LineReader {
 public:
  // Appends the next bytes of the file, or nothing at its end.
  using AppendBytes = std::function<void(Buffer<char>&)>;

  LineReader(AppendBytes append_bytes, size_t max_record_bytes)
      : append_bytes_(std::move(append_bytes)),
        max_record_bytes_(max_record_bytes) {}

  // Returns the next line with its line end, or an empty view at the file's
  // end. The view is valid until the next call. Refuses a line above the limit,
  // a run of NULs, and a first line that looks like UTF-16.
  std::string_view Next();

  // The number of the line that was last read, counted from 1.
  int64_t number() const { return number_; }

  // Mark saves the current position, to which RewindToMark returns. The reader
  // keeps the lines from that position on, and frees those before it.
  void Mark();
  void RewindToMark();

  // Refuses a record whose `size` exceeds `max_record_bytes`. `number` is the
  // number of the record's first line, for the message.
  void CheckSize(size_t size, int64_t number, std::string_view hint = "") const;

 private:
  size_t FindLineSize(bool& has_nul);
  bool ReadMore();

  std::string_view unread() const {
    return {held_.span().data() + pos_, held_.size() - pos_};
  }

  AppendBytes append_bytes_;
  size_t max_record_bytes_;
  Buffer<char> held_;
  size_t pos_ = 0;
  size_t mark_ = 0;
  int64_t number_ = 0;
  int64_t number_at_mark_ = 0;
  bool has_ended_ = false;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_FORMATS_LINE_READER_H_
