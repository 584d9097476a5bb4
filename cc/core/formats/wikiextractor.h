#ifndef BERTPREP_CC_CORE_FORMATS_WIKIEXTRACTOR_H_
#define BERTPREP_CC_CORE_FORMATS_WIKIEXTRACTOR_H_

// Extracts the text of each article, with its line number, from wikiextractor's
// output: either <doc> tags, or the lines that `--json` writes.

#include <string_view>
#include <vector>

#include "cc/core/base/buffer.h"
#include "cc/core/formats/json.h"
#include "cc/core/formats/line_reader.h"
#include "cc/core/formats/placed_texts.h"

namespace bertprep {

class ArticleReader {
 public:
  explicit ArticleReader(LineReader& lines) : lines_(lines) {}

  // Adds the next article. Returns false at the file's end.
  bool ReadRecord(PlacedTexts::Builder& out);

 private:
  void ReadTagged(PlacedTexts::Builder& out);
  void ReadJson(std::string_view line, PlacedTexts::Builder& out);

  LineReader& lines_;
  std::vector<json::Member> members_;
  Buffer<char> scratch_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_FORMATS_WIKIEXTRACTOR_H_
