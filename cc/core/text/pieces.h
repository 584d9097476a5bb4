#ifndef BERTPREP_CC_CORE_TEXT_PIECES_H_
#define BERTPREP_CC_CORE_TEXT_PIECES_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "cc/core/base/buffer.h"

namespace bertprep {

// Bytes [begin, end) of the untouched text. kMaxTextBytes makes them fit.
struct Extent {
  uint32_t begin;
  uint32_t end;

  static Extent Of(size_t begin, size_t end) {
    return {static_cast<uint32_t>(begin), static_cast<uint32_t>(end)};
  }
  bool operator==(const Extent&) const = default;
};

// Where a piece came from.
struct Origin {
  Extent extent;
  bool starts_word;

  bool operator==(const Origin&) const = default;
};

// Which ends of a range are those of a text, or touch a typed token. Any other
// end is only a cut.
struct Edges {
  bool starts = true;
  bool ends = true;
};

// What a tokenizer appends to. `origins` runs beside `ids` if `with_origins`.
struct Pieces {
  bool with_origins = false;
  // Asks for the normalized text of each piece whose id is kNoId, in order.
  // It is slow, and needs `with_origins`.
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
