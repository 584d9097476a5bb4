#ifndef BERTPREP_CC_CORE_TEXT_PIECES_H_
#define BERTPREP_CC_CORE_TEXT_PIECES_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "cc/core/base/buffer.h"

namespace bertprep {

// The bytes [begin, end) of the original, unnormalized text. 32 bits suffice,
// since a text has at most kMaxTextBytes.
struct Extent {
  uint32_t begin;
  uint32_t end;

  static Extent Of(size_t begin, size_t end) {
    return {static_cast<uint32_t>(begin), static_cast<uint32_t>(end)};
  }
  bool operator==(const Extent&) const = default;
};

// Where a piece (one token) came from: its bytes in the text, and whether it is
// the first piece of a word.
struct Origin {
  Extent extent;
  bool starts_word;

  bool operator==(const Origin&) const = default;
};

// Whether each end of a range is a real boundary: an end of the text, or the
// side of an added token that was matched in the raw text. Normalizers strip
// and prepend only there, and not where a long text was merely cut for
// processing.
struct Edges {
  bool starts = true;
  bool ends = true;
};

// A tokenizer's output. If `with_origins`, `origins` is parallel to `ids`.
struct Pieces {
  bool with_origins = false;
  // Asks for `unknown_texts`: the normalized text of each piece whose id is
  // kNoId, in order. It forces the slow path, and needs `with_origins`.
  bool with_unknown_texts = false;
  Buffer<int32_t> ids = {};
  Buffer<Origin> origins = {};
  std::vector<std::string> unknown_texts = {};

  size_t size() const { return ids.size(); }

  void Append(int32_t id, Origin origin) {
    ids.Append(id);
    if (with_origins) origins.Append(origin);
  }

  void Truncate(size_t size) {
    ids.Truncate(size);
    origins.Truncate(size);
  }
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TEXT_PIECES_H_
