#include "cc/core/text/normalizer.h"

#include <algorithm>
#include <optional>

#include "cc/core/base/utf8.h"
#include "cc/core/text/unicode.h"

namespace bertprep {
namespace {

using unicode::Kind;
using unicode::Properties;

constexpr char32_t kFinalSigma = 0x3C2;
constexpr char32_t kCapitalDottedI = 0x130;
constexpr char32_t kDotAbove = 0x307;

bool SigmaLooksPast(const Properties& properties) {
  return properties.kind == Kind::kDeleted ||
         properties.Has(unicode::kCaseIgnorable);
}

bool CasedBefore(std::string_view text, size_t pos) {
  while (pos > 0) {
    const auto [code, size] = utf8::DecodeBefore(text, pos);
    const Properties& properties = unicode::PropertiesOf(code);
    if (!SigmaLooksPast(properties)) return properties.Has(unicode::kCased);
    pos -= size;
  }
  return false;
}

// Returns the properties of the first character from `pos` on that the
// final-sigma rule does not skip, or null if there is none.
const Properties* NeighbourAfter(std::string_view text, size_t pos) {
  while (pos < text.size()) {
    const auto [code, size] = utf8::Decode(text, pos);
    const Properties& properties = unicode::PropertiesOf(code);
    if (!SigmaLooksPast(properties)) return &properties;
    pos += size;
  }
  return nullptr;
}

bool CasedAfter(std::string_view text, size_t pos) {
  const Properties* const neighbour = NeighbourAfter(text, pos);
  return neighbour != nullptr && neighbour->Has(unicode::kCased);
}

uint8_t CombiningClass(const Char& c) {
  return unicode::PropertiesOf(c.code).combining_class;
}

}  // namespace

bool Normalizer::StopsSigma(std::string_view text) {
  return NeighbourAfter(text, 0) != nullptr;
}

std::span<const Char> Normalizer::TakeCluster(std::string_view text,
                                              Extent& range) {
  cluster_.clear();
  first_mark_ = kept_count_ = 0;
  if (TakeLoneAscii(text, range)) return cluster_;
  const uint32_t start = range.begin;
  while (range.begin < range.end) {
    const utf8::Decoded decoded = utf8::Decode(text, range.begin);
    const bool keeps_bad_byte = !options_.clean_text && !decoded.valid();
    const Char c{keeps_bad_byte ? utf8::kNoCharacter : decoded.code,
                 {range.begin, range.begin + decoded.size}};
    const Properties& properties = PropertiesOf(c.code, options_);
    if (properties.kind != Kind::kDeleted || !options_.clean_text) {
      if (range.begin != start && !JoinsCluster(properties)) break;
      if (options_.huggingface_rules) {
        AddAsHuggingFace(c);
      } else if (options_.lower_case) {
        AddLowered(text, c);
      } else {
        AddDecomposed(c);
      }
    }
    range.begin = c.extent.end;
  }
  OrderMarks();
  if (options_.huggingface_rules) FinishAsHuggingFace();
  if (options_.compose) ComposeCluster();
  return cluster_;
}

// The fast path for the commonest cluster: a printable ASCII character that no
// combining mark follows. Returns false, with nothing done, for any other.
bool Normalizer::TakeLoneAscii(std::string_view text, Extent& range) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~'; };
  const uint32_t next = range.begin + 1;
  if (!is_plain(text[range.begin]) ||
      (next < range.end && !is_plain(text[next]))) {
    return false;
  }
  const char32_t code = text[range.begin];
  const bool lowers = options_.lower_case && code >= 'A' && code <= 'Z';
  cluster_.push_back({lowers ? code | 0x20 : code, {range.begin, next}});
  range.begin = next;
  return true;
}

// Whether a character belongs to the current cluster. To bound memory, a huge
// sequence of combining marks is cut once its word is far over the length
// limit, and so is unknown anyway. Under Google's rules a stripped accent uses
// no memory, so accents are never cut off.
bool Normalizer::JoinsCluster(const unicode::Properties& properties) const {
  // Composition never shrinks a cluster by this factor.
  constexpr size_t kMargin = 32;
  const size_t limit =
      std::min(options_.max_chars_per_word, options_.max_bytes_per_word);
  return properties.Has(unicode::kAttaches) &&
         ((cluster_.size() + kept_count_) / kMargin <= limit ||
          (options_.strip_accents && properties.Has(unicode::kAccent)));
}

void Normalizer::AddLowered(std::string_view text, Char c) {
  if (c.code == kCapitalSigma && CasedBefore(text, c.extent.begin) &&
      !CasedAfter(text, c.extent.end)) {
    AddDecomposed({kFinalSigma, c.extent});
    return;
  }
  AddDecomposed({c.code + unicode::PropertiesOf(c.code).to_lower, c.extent});
  if (c.code == kCapitalDottedI) AddDecomposed({kDotAbove, c.extent});
}

void Normalizer::AddDecomposed(Char c) {
  if (!options_.strip_accents && !options_.decompose) {
    cluster_.push_back(c);
    first_mark_ = cluster_.size();
    return;
  }
  parts_.clear();
  unicode::Decompose(c.code, options_.fold, parts_);
  // A stripped accent extends the previous letter's extent only if its whole
  // character is stripped. Otherwise the character keeps its own extent.
  const bool is_accent = std::ranges::all_of(parts_, [](char32_t part) {
    return unicode::PropertiesOf(part).Has(unicode::kAccent);
  });
  for (const char32_t part : parts_) AddPart({part, c.extent}, is_accent);
}

void Normalizer::AddPart(Char c, bool widens_letter) {
  const Properties& properties = unicode::PropertiesOf(c.code);
  const bool ends_marks = properties.combining_class == 0;
  if (ends_marks) OrderMarks();
  // Accents are dropped before the marks are sorted, which gives the same order
  // as dropping them afterwards.
  if (!options_.strip_accents || !properties.Has(unicode::kAccent)) {
    cluster_.push_back(c);
  } else if (widens_letter && !cluster_.empty() &&
             cluster_.back().extent.end == c.extent.begin &&
             unicode::PropertiesOf(cluster_.back().code).kind ==
                 Kind::kLetter) {
    cluster_.back().extent.end = c.extent.end;
  }
  if (ends_marks) first_mark_ = cluster_.size();
}

// Sorts the trailing combining marks by combining class, as NFD does. If any
// moves, all share one extent, so that offsets never decrease.
void Normalizer::OrderMarks() {
  const auto marks = std::span(cluster_).subspan(first_mark_);
  if (std::ranges::is_sorted(marks, {}, CombiningClass)) return;
  const Extent all{marks.front().extent.begin, marks.back().extent.end};
  std::ranges::stable_sort(marks, {}, CombiningClass);
  for (Char& mark : marks) mark.extent = all;
}

// NFC's canonical composition: a character combines with the last starter
// (class 0) before it, unless a character of equal or higher combining class
// lies between them.
void Normalizer::ComposeCluster() {
  size_t size = 0;
  std::optional<size_t> starter;
  for (const Char c : cluster_) {
    if (starter && (*starter + 1 == size ||
                    CombiningClass(cluster_[size - 1]) < CombiningClass(c))) {
      if (const auto joined =
              unicode::Compose(cluster_[*starter].code, c.code)) {
        cluster_[*starter].code = *joined;
        cluster_[size - 1].extent.end = c.extent.end;
        continue;
      }
    }
    if (CombiningClass(c) == 0) starter = size;
    cluster_[size++] = c;
  }
  cluster_.resize(size);
}

// Adds a character by Hugging Face's rules, which decompose first and then
// lower-case each code point without context.
void Normalizer::AddAsHuggingFace(Char c) {
  parts_.clear();
  if ((options_.strip_accents || options_.decompose) &&
      (options_.fold ||
       PropertiesOf(c.code, options_).Has(unicode::kDecomposes))) {
    unicode::Decompose(c.code, options_.fold, parts_);
  } else {
    parts_.push_back(c.code);
  }
  if (options_.lower_case && parts_.back() == kCapitalDottedI)
    parts_ += kDotAbove;
  sources_.push_back(c.extent);
  for (size_t i = 0; i < parts_.size(); ++i) {
    const int32_t shift = PropertiesOf(parts_[i], options_).to_lower;
    const char32_t code = parts_[i] + (options_.lower_case ? shift : 0);
    unordered_.push_back({code, i == 0});
    kept_count_ += options_.strip_accents && IsAccent(code, options_) ? 0 : 1;
  }
}

// Sorts the combining marks, strips accents and fills `cluster_`. As in Hugging
// Face, extents do not move with the marks: each code point that began a
// character takes the next original extent.
void Normalizer::FinishAsHuggingFace() {
  const auto class_of = [this](DecomposedCode part) {
    return PropertiesOf(part.code, options_).combining_class;
  };
  const bool orders = options_.strip_accents || options_.decompose;
  for (auto begin = unordered_.begin(); orders && begin != unordered_.end();) {
    const auto end = std::ranges::find(begin, unordered_.end(), 0, class_of);
    if (end - begin > 1) std::ranges::stable_sort(begin, end, {}, class_of);
    begin = end == unordered_.end() ? end : end + 1;
  }
  size_t taken = 0;
  for (const auto [code, is_first] : unordered_) {
    taken += is_first || taken == 0 ? 1 : 0;
    if (options_.strip_accents && IsAccent(code, options_)) continue;
    cluster_.push_back({code, sources_[std::min(taken, sources_.size()) - 1]});
  }
  unordered_.clear();
  sources_.clear();
}

}  // namespace bertprep
