#include "cc/core/reading/text_check.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "cc/core/base/error.h"
#include "cc/core/base/utf8.h"
#include "cc/core/tfrecord/tfrecord.h"

namespace bertprep {
namespace {

constexpr std::string_view kNotUtf8 = "not UTF-8; save the text as UTF-8.";
constexpr std::string_view kHole("\0\0\0\0", 4);

struct TextFault {
  size_t pos;
  // The error message: what is wrong, and what to do.
  std::string_view remedy;
};

std::optional<TextFault> FindSignature(std::string_view start) {
  constexpr std::pair<std::string_view, std::string_view> kSignatures[] = {
      {"\x1F\x8B", "this is gzip; give the file a name that ends in .gz."},
      {"\x28\xB5\x2F\xFD",
       "this is zstd; give the file a name that ends in .zst."},
      {"\xFD\x37zXZ", "this is xz; give the file a name that ends in .xz."},
      {"BZh91AY&SY", "this is bzip2; give the file a name that ends in .bz2."},
      {"PAR1\x15", R"(this is Parquet; pass corpus_format="parquet".)"},
      {"WARC/1.", R"(these are web records; pass corpus_format="wet".)"},
      {"\xFF\xFE", kNotUtf8},
      {"\xFE\xFF", kNotUtf8},
  };
  for (const auto& [signature, remedy] : kSignatures) {
    if (start.starts_with(signature)) return {{0, remedy}};
  }
  if (StartsWithTfRecord(start)) {
    return {{0, R"(these are TFRecords; pass corpus_format="tfrecord".)"}};
  }
  return std::nullopt;
}

// Detects from its `start` that a file is not plain text, even if it is valid
// UTF-8. It may be compressed, binary, JSON or markup.
std::optional<TextFault> FindOtherFormat(std::string_view start,
                                         bool allows_markup) {
  if (const auto fault = FindSignature(start)) return fault;
  start = utf8::WithoutBom(start);
  if (std::ranges::count(start.substr(0, 512), '\0') > 1) {
    return {{start.find('\0'),
             "holds NULs, as UTF-16 and binary files do; save the text as "
             "UTF-8."}};
  }
  const std::string_view line = start.substr(0, start.find('\n'));
  if (line.size() == start.size() && std::ranges::count(line, '\r') > 1) {
    return {{line.find('\r'),
             "lines end with a lone CR; end them with LF or CRLF."}};
  }
  if (allows_markup) return std::nullopt;
  if (line.starts_with("{\"") &&
      (line.ends_with('}') || line.ends_with("}\r"))) {
    return {{0,
             "this is JSON; give the file a name that ends in .jsonl, or pass "
             R"(corpus_format="jsonl".)"}};
  }
  if (line.starts_with("-DOCSTART- ")) {
    return {{0, "these are CoNLL's tags; save the sentences alone as text."}};
  }
  if (line.starts_with("<doc id=\"")) {
    return {{0,
             "these are wikiextractor's tags; pass "
             R"(corpus_format="wikiextractor".)"}};
  }
  return std::nullopt;
}

// Reports each run of invalid UTF-8 in `text` to `check`. `place_of(pos)`
// describes the location of a byte for the message.
template <typename PlaceOf>
void CheckBytes(std::string_view text, TextCheck& check, PlaceOf place_of) {
  for (size_t pos = utf8::ValidSize(text); pos < text.size();) {
    check.Fault([&] { return place_of(pos).append(": ").append(kNotUtf8); });
    while (pos < text.size() && !utf8::Decode(text, pos).valid()) ++pos;
    pos += utf8::ValidSize(text.substr(pos));
  }
}

}  // namespace

void TextCheck::File(std::string_view file_name, int64_t offset,
                     std::string_view text) {
  const auto place_of = [&](size_t pos) {
    return std::string(file_name) + ", byte " + std::to_string(offset + pos);
  };
  if (offset == 0) {
    if (const auto fault = FindOtherFormat(text, allows_markup)) {
      Refuse(place_of(fault->pos), ": ", fault->remedy);
    }
  }
  if (const size_t hole = text.find(kHole); hole != std::string_view::npos) {
    Refuse(place_of(hole), ": a run of NULs, as a broken download leaves; ",
           "fetch the file again, or remove them.");
  }
  CheckBytes(text, *this, place_of);
}

void TextCheck::Record(std::string_view file_name, int64_t number,
                       std::string_view text) {
  CheckBytes(text, *this, [&](size_t) {
    return std::string(file_name) + ", document " + std::to_string(number);
  });
}

}  // namespace bertprep
