#ifndef BERTPREP_CC_CORE_FORMATS_JSON_H_
#define BERTPREP_CC_CORE_FORMATS_JSON_H_

// Takes single fields out of JSON, and builds no tree. The grammar is that of
// Python's `json` module, which adds NaN and Infinity to the standard's.
//
// The core has no dependencies, and the fast libraries refuse a whole record
// for a NaN or half a surrogate pair, both of which real corpora contain.

#include <string_view>
#include <vector>

#include "cc/core/base/buffer.h"

namespace bertprep::json {

inline constexpr int kMaxDepth = 200;

// The key and the value as they are spelled, with any quotes and escapes.
struct Member {
  std::string_view key;
  std::string_view value;
};

// Lists the members of the object that `text` holds. Returns false if `text`
// is anything else, is malformed, or nests deeper than kMaxDepth. It does not
// check that strings are UTF-8.
bool ReadObject(std::string_view text, std::vector<Member>& members);

// The next functions take a key or a value that ReadObject returned.

// Appends the content of a string. Half a surrogate pair is no character, and
// is left out.
void AppendString(std::string_view string, Buffer<char>& out);

// Returns the unescaped content of a string. The result may point into
// `scratch`.
std::string_view Unescaped(std::string_view string, Buffer<char>& scratch);

// Appends the items of an array as int32. Returns false if one is no int32.
bool AppendIds(std::string_view array, Buffer<char>& out);

}  // namespace bertprep::json

#endif  // BERTPREP_CC_CORE_FORMATS_JSON_H_
