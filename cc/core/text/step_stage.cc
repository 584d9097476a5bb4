#include "cc/core/text/step_stage.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "cc/core/base/utf8.h"
#include "cc/core/text/unicode.h"

namespace bertprep {

void StepStage::Start(Edges edges) {
  edges_ = edges;
  held_.clear();
  parts_.clear();
  count_ = 0;
  graphemes_ = {};
}

void StepStage::Take(std::span<const Char> chars, std::vector<Char>& out) {
  for (const Char& c : chars) Take(c, out);
}

void StepStage::Take(Char c, std::vector<Char>& out) {
  using enum Step::Kind;
  switch (step_->kind) {
    case kNfc:
    case kNfd:
    case kNfkc:
    case kNfkd:
      TakeForForm(c, out);
      break;
    case kLowercase:
      out.push_back({c.code + unicode::HuggingFacePropertiesOf(c.code).to_lower,
                     c.extent});
      // U+0130 is the only capital whose lower case has two characters.
      if (c.code == U'İ') out.push_back({U'\u0307', c.extent});
      break;
    case kStripAccents:
      if (!unicode::HuggingFacePropertiesOf(c.code).Has(unicode::kMark)) {
        out.push_back(c);
      }
      break;
    case kStripLeft:
      edges_.starts &= unicode::IsWhiteSpace(c.code);
      if (!edges_.starts) out.push_back(c);
      break;
    case kStripRight:
      held_.push_back(c);
      if (!edges_.ends || !unicode::IsWhiteSpace(c.code)) Release(out);
      break;
    case kPrepend:
      if (std::exchange(edges_.starts, false)) PutContent(c.extent, out);
      out.push_back(c);
      break;
    case kReplace:
      TakeForReplace(c, out);
      break;
    case kReplaceSpaces:
      TakeForRun(c, c.code == ' ', out);
      break;
    case kReplaceWhiteSpace:
      TakeForRun(c, unicode::IsWhiteSpace(c.code), out);
      break;
    case kCharacterMap:
      TakeForMap(c, out);
      break;
  }
}

void StepStage::Finish(std::vector<Char>& out) {
  using enum Step::Kind;
  const Step::Kind kind = step_->kind;
  if (step_->IsUnicodeForm()) FinishCluster(out);
  if (kind == kReplace) Release(out);
  if (kind == kReplaceSpaces || kind == kReplaceWhiteSpace) FinishRun(out);
  if (kind == kCharacterMap) FinishGrapheme(out);
}

// Buffers `c` for NFC, NFD, NFKC or NFKD. The buffer is flushed before a
// character across which nothing can be reordered or composed.
void StepStage::TakeForForm(Char c, std::vector<Char>& out) {
  const auto class_of = [](char32_t code) {
    return unicode::HuggingFacePropertiesOf(code).combining_class;
  };
  codes_.clear();
  unicode::DecomposeAsHuggingFace(c.code, step_->Folds(), codes_);
  const bool is_starter = class_of(codes_[0]) == 0;
  // If the next step strips all marks, their order is irrelevant, so they need
  // not be buffered.
  if (step_->Composes() ? is_starter && !MayComposeWithParts(codes_[0])
                        : is_starter || step_->loses_marks) {
    FinishCluster(out);
  }
  held_.push_back(c);
  for (size_t i = 0; i < codes_.size(); ++i) {
    parts_.push_back({codes_[i], class_of(codes_[i]), i == 0 ? 1U : 0U});
  }
}

// Whether `starter`, a code point of combining class 0, might compose with the
// buffered code points. No character composes with more than two following
// starters, so a long sequence of composable starters need not be buffered
// whole.
bool StepStage::MayComposeWithParts(char32_t starter) const {
  const auto composes_back = [](char32_t code) {
    return unicode::StepPropertiesOf(code).composes_back;
  };
  const auto is_late_starter = [&](const DecomposedCode& part) {
    return part.combining_class == 0 && composes_back(part.code);
  };
  return composes_back(starter) &&
         (parts_.size() < 2 ||
          !std::all_of(parts_.end() - 2, parts_.end(), is_late_starter));
}

void StepStage::FinishCluster(std::vector<Char>& out) {
  if (parts_.size() > 1) {
    for (auto begin = parts_.begin(); begin != parts_.end();) {
      const auto end = std::ranges::find(begin, parts_.end(), 0,
                                         &DecomposedCode::combining_class);
      if (!std::ranges::is_sorted(begin, end, {},
                                  &DecomposedCode::combining_class)) {
        std::ranges::stable_sort(begin, end, {},
                                 &DecomposedCode::combining_class);
      }
      begin = end == parts_.end() ? end : end + 1;
    }
    if (step_->Composes()) ComposeParts();
  }
  size_t taken = 0;
  for (const DecomposedCode& part : parts_) {
    const bool is_added = part.source_count == 0 && taken > 0;
    out.push_back({part.code, held_[is_added ? taken - 1 : taken].extent});
    taken += part.source_count;
  }
  held_.clear();
  parts_.clear();
}

// Canonical composition: a code point combines with the last starter (class 0),
// unless one of equal or higher combining class lies between them.
void StepStage::ComposeParts() {
  size_t size = 0;
  DecomposedCode* starter = nullptr;
  for (const DecomposedCode part : parts_) {
    if (starter != nullptr &&
        (starter == &parts_[size - 1] ||
         parts_[size - 1].combining_class < part.combining_class)) {
      const auto joined = unicode::Compose(starter->code, part.code);
      if (joined &&
          unicode::HuggingFacePropertiesOf(*joined).Has(unicode::kDecomposes)) {
        starter->code = *joined;
        starter->source_count += part.source_count;
        continue;
      }
    }
    if (part.combining_class == 0) starter = &parts_[size];
    parts_[size++] = part;
  }
  parts_.resize(size);
}

void StepStage::TakeForReplace(Char c, std::vector<Char>& out) {
  const std::u32string& pattern = step_->pattern;
  if (held_.empty() && c.code != pattern[0]) {
    out.push_back(c);
    return;
  }
  held_.push_back(c);
  if (held_.size() < pattern.size()) return;
  if (std::ranges::equal(held_, pattern, {}, &Char::code)) {
    PutContent(c.extent, out);
    held_.clear();
  } else {
    out.push_back(held_.front());
    held_.erase(held_.begin());
  }
}

// Consumes `c` for a step that replaces consecutive white space. Only the count
// of those characters and the last of them are kept.
void StepStage::TakeForRun(Char c, bool is_in_run, std::vector<Char>& out) {
  if (is_in_run) {
    held_.assign(1, c);
    ++count_;
  } else {
    FinishRun(out);
    out.push_back(c);
  }
}

void StepStage::FinishRun(std::vector<Char>& out) {
  if (count_ == 0) return;
  const Char last = held_.back();
  if (count_ > 1 || Step::IsReplacedAlone(last.code)) {
    PutContent(last.extent, out);
  } else {
    out.push_back(last);
  }
  count_ = 0;
}

void StepStage::TakeForMap(Char c, std::vector<Char>& out) {
  if (graphemes_.Begins(c.code)) {
    FinishGrapheme(out);
    count_ = 0;
  }
  held_.push_back(c);
  count_ += utf8::EncodedSize(c.code);
  if (count_ > CharacterMap::kMaxGraphemeBytes) FinishGrapheme(out);
}

void StepStage::FinishGrapheme(std::vector<Char>& out) {
  const bool is_short = count_ <= CharacterMap::kMaxGraphemeBytes;
  if (held_.size() < 2 || !is_short || !Map(held_, out)) {
    for (const Char& c : held_) {
      if (!Map({&c, 1}, out)) out.push_back(c);
    }
  }
  held_.clear();
}

// Appends the map's replacement for a character or short grapheme, and returns
// false if there is none.
//
// Hugging Face misaligns the following extents after it deletes a character at
// the start of a text or after an expansion. That bug is not reproduced here.
bool StepStage::Map(std::span<const Char> chars, std::vector<Char>& out) const {
  std::array<char, CharacterMap::kMaxGraphemeBytes + 3> bytes = {};
  char* end = bytes.data();
  for (const Char& c : chars) end = utf8::Encode(c.code, end);
  const std::optional<std::string_view> replacement =
      step_->map.Find({bytes.data(), end}).replacement;
  if (!replacement) return false;
  for (size_t pos = 0, i = 0; pos < replacement->size(); ++i) {
    const auto [code, size] = utf8::Decode(*replacement, pos);
    out.push_back({code, chars[std::min(i, chars.size() - 1)].extent});
    pos += size;
  }
  return true;
}

void StepStage::PutContent(Extent extent, std::vector<Char>& out) const {
  for (const char32_t code : step_->content) out.push_back({code, extent});
}

void StepStage::Release(std::vector<Char>& out) {
  out.insert(out.end(), held_.begin(), held_.end());
  held_.clear();
}

}  // namespace bertprep
