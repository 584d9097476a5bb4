// Fuzzes the parsers of JSON Lines, tables and wikiextractor's files. Any bytes
// must be refused or read, in the same way wherever the reads of the file end.
// A text that is escaped for a format must be read back unchanged.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cc/core/base/buffer.h"
#include "cc/core/base/utf8.h"
#include "cc/core/formats/json_lines.h"
#include "cc/core/formats/line_reader.h"
#include "cc/core/formats/placed_texts.h"
#include "cc/core/formats/table_reader.h"
#include "cc/core/formats/wikiextractor.h"

namespace bertprep {
namespace {

constexpr size_t kMaxRecordBytes = 1 << 20;

void Require(bool holds) {
  if (!holds) std::abort();
}

bool IsValid(std::string_view text) {
  return utf8::ValidSize(text) == text.size();
}

// Checks what holds for the texts of any format, and returns them as a string.
std::string Listed(const PlacedTexts& texts) {
  std::string listed;
  for (size_t i = 0; i < texts.size(); ++i) {
    const PlacedText text = texts[i];
    Require(i == 0 || text.place > texts[i - 1].place);
    Require(text.holds_ids ? text.bytes.size() % 4 == 0 : IsValid(text.bytes));
    listed.append(text.bytes).append(text.fault);
  }
  return listed;
}

std::string ReadJson(std::string_view lines, std::vector<std::string> fields) {
  // A copy of the exact size lets the sanitizer see a read past the end.
  const std::vector<char> exact(lines.begin(), lines.end());
  PlacedTexts::Builder texts;
  JsonLinesReader(std::move(fields))
      .Read({exact.data(), exact.size()}, 0, texts,
            [&](int64_t place, std::string_view /*line*/) {
              texts.End(place, /*holds_ids=*/false, "declined");
            });
  return Listed(std::move(texts).Finish());
}

// Reads a table, or without a layout wikiextractor's format.
std::string ReadLines(std::string_view file, size_t read_size,
                      const std::optional<TableLayout>& layout) {
  LineReader lines(
      [&](Buffer<char>& out) {
        const std::string_view piece = file.substr(0, read_size);
        out.Extend(piece);
        file.remove_prefix(piece.size());
      },
      kMaxRecordBytes);
  const auto read_all = [](auto reader) {
    return Listed(ReadRecords(reader, SIZE_MAX, /*stops_at_fault=*/false));
  };
  try {
    return layout ? read_all(TableReader(lines, *layout))
                  : read_all(ArticleReader(lines));
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
}

void FuzzRoundTrips(std::string_view text) {
  if (!IsValid(text) || IsBlank(text) || text.find('\0') != std::string::npos) {
    return;
  }
  std::string json = R"({"b": [1, {}], " A": {"b": ")";
  std::string csv = "a,b\n1,\"";
  for (const char byte : text) {
    constexpr std::string_view kHex = "0123456789abcdef";
    if (byte == '"' || byte == '\\' || static_cast<uint8_t>(byte) < ' ') {
      json.append("\\u00").append({kHex[byte >> 4], kHex[byte & 0xF]});
    } else {
      json += byte;
    }
    csv.append(byte == '"' ? 2 : 1, byte);
  }
  Require(ReadJson(json + "\"}}", {"a.b"}) == text);
  Require(ReadLines(csv + '"', 7, TableLayout{',', true, true, {1}}) == text);
}

void Fuzz(std::string_view input) {
  if (input.empty() || input.size() > kMaxRecordBytes / 8) return;
  const auto choice = static_cast<uint8_t>(input.front());
  input.remove_prefix(1);
  const std::string text(input);
  for (const std::string& line : {text, R"({"a":)" + text + "}"}) {
    ReadJson(line, {"a"});
    ReadJson(line, {"a.b", "a"});
  }
  std::optional<TableLayout> layout;
  if (choice % 4 != 0) {
    layout = {choice % 4 == 1 ? ',' : '\t',
              choice % 4 == 2 ? std::nullopt : std::optional((choice & 4) != 0),
              (choice & 8) != 0,
              {size_t{choice} >> 4 & 1, 0}};
  }
  Require(ReadLines(input, 1 + choice / 32, layout) ==
          ReadLines(input, SIZE_MAX, layout));
  FuzzRoundTrips(input);
}

}  // namespace
}  // namespace bertprep

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  bertprep::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
