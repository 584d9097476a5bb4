#include "cc/core/formats/json_lines.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cc/core/base/utf8.h"
#include "cc/core/formats/line_reader.h"

namespace bertprep {
namespace {

bool IsAscii(std::string_view text) {
  return std::ranges::all_of(text, [](uint8_t byte) { return byte < 0x80; });
}

int LowerCased(char c) { return c >= 'A' && c <= 'Z' ? c | 0x20 : c; }

bool IsUtf8(std::string_view text) {
  return utf8::ValidSize(text) == text.size();
}

}  // namespace

void JsonLinesReader::Read(std::string_view lines, int64_t offset,
                           PlacedTexts::Builder& out,
                           const OnDeclined& on_declined) {
  for (size_t pos = 0; pos < lines.size();) {
    const size_t end = std::min(lines.find('\n', pos), lines.size() - 1) + 1;
    const std::string_view line = lines.substr(pos, end - pos);
    const int64_t place = offset + static_cast<int64_t>(pos);
    // Files that were concatenated can have a BOM before any line.
    const std::string_view record = utf8::WithoutBom(line);
    if (!ReadLine(record, place, out) &&
        record.find_first_not_of(" \t\n\v\f\r") != std::string_view::npos) {
      out.Discard();
      on_declined(place, line);
    }
    pos = end;
  }
}

bool JsonLinesReader::ReadLine(std::string_view line, int64_t offset,
                               PlacedTexts::Builder& out) {
  if (!json::ReadObject(line, members_)) return false;
  bool holds_ids = false;
  for (const std::string& field : fields_) {
    const std::optional<std::string_view> value = ValueOf(field);
    if (!value) return false;
    if (value->front() == '"') {
      if (!IsUtf8(*value)) return false;
      if (out.open_text().empty()) {
        json::AppendString(*value, out.buffer());
      } else {
        out.AppendField(json::Unescaped(*value, scratch_));
      }
    } else if (value->front() == '[') {
      const size_t size = out.buffer().size();
      holds_ids = fields_.size() == 1;
      if (!json::AppendIds(*value, out.buffer())) return false;
      if (!holds_ids && out.buffer().size() > size) return false;
    } else if (*value != "null" && *value != "NaN") {
      // pandas writes a missing value as NaN.
      return false;
    }
  }
  out.End(offset, holds_ids);
  return true;
}

std::optional<std::string_view> JsonLinesReader::ValueOf(
    std::string_view field) {
  for (const auto* members = &members_;; members = &inner_members_) {
    const Match whole = Find(*members, field);
    const size_t dot = field.find('.');
    if (whole.value || !whole.is_certain || dot == std::string_view::npos) {
      return whole.value;
    }
    const auto outer = Find(*members, field.substr(0, dot)).value;
    if (!outer || *outer == "null") return outer;
    if (!json::ReadObject(*outer, inner_members_)) return std::nullopt;
    field.remove_prefix(dot + 1);
  }
}

JsonLinesReader::Match JsonLinesReader::Find(
    const std::vector<json::Member>& members, std::string_view name) {
  Match match;
  // Of several members with one name, the last counts, as in Python.
  for (const auto& [key, value] : members) {
    if (json::Unescaped(key, scratch_) == name) match.value = value;
  }
  if (match.value) return match;
  for (const auto& [key, value] : members) {
    const std::string_view own = json::Unescaped(key, scratch_);
    const bool is_alike =
        std::ranges::equal(Trimmed(own), name, {}, LowerCased, LowerCased);
    if (!IsAscii(own) || !IsAscii(name) || (is_alike && match.value)) {
      return {.is_certain = false};
    }
    if (is_alike) match.value = value;
  }
  return match;
}

}  // namespace bertprep
