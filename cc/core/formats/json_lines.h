#ifndef BERTPREP_CC_CORE_FORMATS_JSON_LINES_H_
#define BERTPREP_CC_CORE_FORMATS_JSON_LINES_H_

// Extracts the text or the ids of each record of JSON Lines.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cc/core/base/buffer.h"
#include "cc/core/formats/json.h"
#include "cc/core/formats/placed_texts.h"

namespace bertprep {

// Reads chosen fields from each line. It is not thread-safe.
class JsonLinesReader {
 public:
  // Called with each line that `Read` cannot parse. It must add one text for
  // the line to the output, or throw.
  using OnDeclined = std::function<void(int64_t offset, std::string_view line)>;

  // A field is the name of a member, or else a dotted path through objects. If
  // no name matches exactly, letter case and surrounding spaces are ignored.
  explicit JsonLinesReader(std::vector<std::string> fields)
      : fields_(std::move(fields)) {}

  // Adds a text for each line that is not blank, with the line's byte offset as
  // its `place`. `lines` are whole, and begin at `offset` in the file. A null
  // is an empty text.
  //
  // Each malformed line goes to `on_declined`, so that the caller can describe
  // the error. So do valid lines that nest deeper than json::kMaxDepth, or
  // whose field could only be found by folding the case of non-ASCII names.
  void Read(std::string_view lines, int64_t offset, PlacedTexts::Builder& out,
            const OnDeclined& on_declined);

 private:
  struct Match {
    std::optional<std::string_view> value = std::nullopt;
    bool is_certain = true;
  };

  bool ReadLine(std::string_view line, int64_t offset,
                PlacedTexts::Builder& out);
  std::optional<std::string_view> ValueOf(std::string_view field);
  Match Find(const std::vector<json::Member>& members, std::string_view name);

  std::vector<std::string> fields_;
  std::vector<json::Member> members_;
  std::vector<json::Member> inner_members_;
  Buffer<char> scratch_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_FORMATS_JSON_LINES_H_
