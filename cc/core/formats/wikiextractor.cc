#include "cc/core/formats/wikiextractor.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "cc/core/base/error.h"

namespace bertprep {
namespace {

// wikiextractor escapes only these three characters.
void AppendWithoutEntities(std::string_view text, Buffer<char>& out) {
  constexpr std::array<std::pair<std::string_view, char>, 4> kEntities = {
      {{"&lt;", '<'}, {"&gt;", '>'}, {"&amp;", '&'}, {"&", '&'}}};
  for (size_t pos = 0; (pos = text.find('&')) != std::string_view::npos;) {
    out.Extend(text.substr(0, pos));
    text.remove_prefix(pos);
    for (const auto& [entity, character] : kEntities) {
      if (!text.starts_with(entity)) continue;
      out.Append(character);
      text.remove_prefix(entity.size());
      break;
    }
  }
  out.Extend(text);
}

bool OpensArticle(std::string_view line) {
  const std::string_view trimmed = Trimmed(line);
  return line.substr(trimmed.data() - line.data()).starts_with("<doc ");
}

}  // namespace

bool ArticleReader::ReadRecord(PlacedTexts::Builder& out) {
  std::string_view line;
  do {
    lines_.Mark();
    line = lines_.Next();
    if (line.empty()) return false;
  } while (IsBlank(line));
  // A file may be cut off inside the tag.
  if (OpensArticle(line) || std::string_view("<doc").starts_with(line)) {
    ReadTagged(out);
  } else {
    ReadJson(line, out);
  }
  return true;
}

void ArticleReader::ReadTagged(PlacedTexts::Builder& out) {
  const int64_t first = lines_.number();
  for (size_t size = 0;;) {
    lines_.Mark();
    const std::string_view line = lines_.Next();
    if (line.empty()) {
      Refuse("line ", first, ": this <doc> is cut off; fetch it again.");
    }
    if (OpensArticle(line)) {
      lines_.RewindToMark();
      out.Discard();
      out.End(first, /*holds_ids=*/false,
              "this <doc> has no </doc>; extract it again.");
      return;
    }
    if (Trimmed(line) == "</doc>") break;
    size += line.size();
    lines_.CheckSize(size, first);
    AppendWithoutEntities(line, out.buffer());
  }
  out.EndUtf8(first);
}

void ArticleReader::ReadJson(std::string_view line, PlacedTexts::Builder& out) {
  std::string_view text;
  if (json::ReadObject(line, members_)) {
    for (const auto& [key, value] : members_) {
      if (json::Unescaped(key, scratch_) == "text") text = value;
    }
  }
  if (text.starts_with('"')) {
    AppendWithoutEntities(json::Unescaped(text, scratch_), out.buffer());
    out.EndUtf8(lines_.number());
  } else if (line.starts_with('{') && !line.ends_with('\n')) {
    Refuse("line ", lines_.number(),
           ": the article is cut off; fetch it again.");
  } else {
    out.End(lines_.number(), /*holds_ids=*/false,
            "text outside an article; check corpus_format.");
  }
}

}  // namespace bertprep
