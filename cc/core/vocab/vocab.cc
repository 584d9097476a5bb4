#include "cc/core/vocab/vocab.h"

#include <algorithm>
#include <charconv>
#include <span>

#include "cc/core/base/bytes.h"
#include "cc/core/base/error.h"
#include "cc/core/base/limits.h"
#include "cc/core/base/random.h"
#include "cc/core/base/utf8.h"

namespace bertprep {
namespace {

constexpr std::string_view kMagic = "bertprep-vocab ";
constexpr std::string_view kSectionLine = "section ";
// Ends each token in format 2. Valid UTF-8 never contains this byte.
constexpr char kTokenEnd = '\xFF';
constexpr std::string_view kDamaged = "the serialized vocabulary is damaged: ";

// Removes the first line from `rest` and returns it without its LF.
std::string_view TakeLine(std::string_view& rest) {
  const size_t end = rest.find('\n');
  if (end == std::string_view::npos) Refuse(kDamaged, "it is cut off.");
  const std::string_view line = rest.substr(0, end);
  rest.remove_prefix(end + 1);
  return line;
}

template <typename T>
void Parse(std::string_view text, T& value) {
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end) {
    Refuse(kDamaged, Quoted(text), " is not a number in range.");
  }
}

void Parse(std::string_view text, bool& value) {
  if (text != "0" && text != "1") {
    Refuse(kDamaged, Quoted(text), " is neither 0 nor 1.");
  }
  value = text == "1";
}

void Parse(std::string_view text, std::string& value) { value = text; }

// Parses an enumerator by its name. `names` lists them in order of value.
template <typename Enum>
void ParseName(std::string_view text, std::span<const std::string_view> names,
               Enum& value) {
  const auto found = std::ranges::find(names, text);
  if (found == names.end()) {
    Refuse("the serialized vocabulary has the unknown value ", Quoted(text),
           "; it is damaged, or needs a newer tf_bertprep.");
  }
  value = static_cast<Enum>(found - names.begin());
}

void Parse(std::string_view text, ModelKind& value) {
  constexpr std::string_view kNames[] = {"wordpiece", "bpe", "unigram"};
  ParseName(text, kNames, value);
}

void Parse(std::string_view text, Decoder& value) {
  constexpr std::string_view kNames[] = {"byte_level", "metaspace", "replace",
                                         "replace_strip"};
  ParseName(text, kNames, value);
}

std::string_view TakeWord(std::string_view& rest) {
  const std::string_view word = rest.substr(0, rest.find(' '));
  rest.remove_prefix(std::min(word.size() + 1, rest.size()));
  return word;
}

void Parse(std::string_view text, std::vector<int32_t>& ids) {
  while (!text.empty()) Parse(TakeWord(text), ids.emplace_back());
  std::ranges::sort(ids);
}

// Parses one added token: its id, followed by the names of its flags.
void Parse(std::string_view text, std::vector<AddedToken>& tokens) {
  AddedToken& token = tokens.emplace_back();
  Parse(TakeWord(text), token.id);
  while (!text.empty()) {
    const std::string_view flag = TakeWord(text);
    const auto set = [&](std::string_view name, bool& field) {
      field |= flag == name;
      return flag == name;
    };
    if (!set("special", token.special) &&
        !set("normalized", token.normalized) &&
        !set("single_word", token.single_word) &&
        !set("lstrip", token.lstrip) && !set("rstrip", token.rstrip)) {
      Refuse(kDamaged, Quoted(flag), " is no flag of an added token.");
    }
  }
}

void ParseOption(std::string_view line, VocabOptions& options) {
  const size_t space = line.find(' ');
  const std::string_view name = line.substr(0, space);
  const auto read = [&](std::string_view known, auto& field) {
    if (name != known || space == std::string_view::npos) return false;
    Parse(line.substr(space + 1), field);
    return true;
  };
  const bool known =
      read("lower_case", options.lower_case) ||
      read("strip_accents", options.strip_accents) ||
      read("split_cjk", options.split_cjk) ||
      read("keep_special_tokens", options.keep_special_tokens) ||
      read("kept_ids", options.kept_ids) ||
      read("max_chars_per_word", options.max_chars_per_word) ||
      read("unk_id", options.unk_id) || read("cls_id", options.cls_id) ||
      read("sep_id", options.sep_id) || read("mask_id", options.mask_id) ||
      read("pad_id", options.pad_id) || read("ids_only", options.ids_only) ||
      read("spells_words", options.spells_words) ||
      read("word_edges", options.word_edges) ||
      read("tokenizer_digest", options.tokenizer_digest) ||
      read("huggingface_rules", options.huggingface_rules) ||
      read("strip_marks", options.strip_marks) ||
      read("added", options.added) ||
      read("wordpiece_size", options.model_size) ||
      read("model_size", options.model_size) || read("model", options.model) ||
      read("byte_level", options.byte_level) ||
      read("prefix_space", options.prefix_space) ||
      read("keeps_first_space", options.keeps_first_space) ||
      read("byte_fallback", options.byte_fallback) ||
      read("fuse_unknown", options.fuse_unknown) ||
      read("model_unk_id", options.model_unk_id) ||
      read("decoder", options.decoder) ||
      read("decode_bytes", options.decode_bytes) ||
      read("double_separator", options.double_separator) ||
      read("number_segments", options.number_segments) ||
      read("trim_offsets", options.trim_offsets) ||
      read("suffix_indicator", options.suffix_indicator) ||
      read("clean_text", options.clean_text) ||
      read("split_words", options.split_words) ||
      read("keep_whitespace", options.keep_whitespace) ||
      read("preserve_unused_token", options.preserve_unused_token) ||
      read("split_unknown_characters", options.split_unknown_characters) ||
      read("decompose", options.decompose) || read("fold", options.fold) ||
      read("compose", options.compose) ||
      read("max_bytes_per_word", options.max_bytes_per_word) ||
      read("max_chars_per_token", options.max_chars_per_token);
  if (!known) {
    Refuse("the serialized vocabulary has the unknown option ", Quoted(name),
           "; it is damaged, or needs a newer tf_bertprep.");
  }
}

int ParseVersion(std::string_view line) {
  int version = 0;
  Parse(line.substr(kMagic.size()), version);
  if (version < 1 || version > Vocab::kNewestFormat) {
    Refuse("the serialized vocabulary has format ", version,
           " and this release reads formats 1 to ", Vocab::kNewestFormat,
           "; upgrade tf_bertprep.");
  }
  return version;
}

void CheckUtf8(std::string_view text) {
  if (const size_t pos = utf8::ValidSize(text); pos < text.size()) {
    Refuse(kDamaged, "byte ", pos, " of ", Quoted(text), " is not UTF-8.");
  }
}

}  // namespace

Vocab::Vocab(std::string_view serialized) {
  if (serialized.size() > kMaxVocabBytes) {
    Refuse("the vocabulary has ", serialized.size(), " bytes; the limit is ",
           kMaxVocabBytes, ".");
  }
  if (!serialized.starts_with(kMagic)) {
    Refuse(kDamaged, "it begins with ", Quoted(serialized), ".");
  }
  std::string_view rest = serialized;
  const int version = ParseVersion(TakeLine(rest));
  for (auto line = TakeLine(rest); !line.empty(); line = TakeLine(rest)) {
    if (version > 1 && line.starts_with(kSectionLine)) {
      AddSection(line.substr(kSectionLine.size()));
    } else {
      ParseOption(line, options_);
    }
  }
  if (options_.max_chars_per_word == 0 || options_.max_bytes_per_word == 0 ||
      options_.max_chars_per_token == 0 || options_.model_size == 0) {
    Refuse(kDamaged, "a limit is zero.");
  }
  serialized_ = serialized;
  const size_t header_size = serialized.size() - rest.size();
  if (version == 1) {
    CheckUtf8(serialized);
    IndexTokens(std::string_view(serialized_).substr(header_size), '\n');
  } else {
    PlaceSections(header_size);
    IndexTokens(section("tokens"), kTokenEnd);
    for (int32_t id = 0; id < size(); ++id) CheckUtf8(token(id));
  }
  if ((version == 1) != (options_.model == ModelKind::kWordPiece)) {
    Refuse(kDamaged,
           "format 1 is for WordPiece, and format 2 for the other models.");
  }
  if ((options_.byte_level || options_.keeps_first_space) &&
      options_.model != ModelKind::kBpe) {
    Refuse(kDamaged, "byte_level and keeps_first_space are for BPE.");
  }
  if (options_.model_unk_id < kNoId || options_.model_unk_id >= size()) {
    Refuse(kDamaged, "the unknown id ", options_.model_unk_id,
           " names no token.");
  }
  if (!options_.word_edges.empty() &&
      options_.word_edges.size() != 2 * roles_.size()) {
    Refuse(kDamaged, "word_edges has not two digits for each token.");
  }
  AssignRoles();
}

void Vocab::AddSection(std::string_view line) {
  constexpr std::string_view kNames[] = {"tokens", "merges", "scores", "steps",
                                         "metaspace"};
  const std::string_view name = TakeWord(line);
  if (std::ranges::count(kNames, name) == 0 ||
      std::ranges::count(sections_, name, &Section::name) != 0) {
    Refuse("the serialized vocabulary has the unknown or repeated section ",
           Quoted(name), "; it is damaged, or needs a newer tf_bertprep.");
  }
  Section& section = sections_.emplace_back();
  section.name = name;
  Parse(line, section.size);
}

// Sets the offset of each section. They lie end to end from `pos` to the end of
// the serialized vocabulary.
void Vocab::PlaceSections(size_t pos) {
  for (Section& section : sections_) {
    if (section.size > serialized_.size() - pos)
      Refuse(kDamaged, "it is cut off.");
    section.begin = pos;
    pos += section.size;
  }
  if (pos < serialized_.size())
    Refuse(kDamaged, "bytes follow its last section.");
}

std::string_view Vocab::section(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &Section::name);
  if (found == sections_.end()) return {};
  return std::string_view(serialized_).substr(found->begin, found->size);
}

// Records where each token starts. `tokens` must point into `serialized_`.
void Vocab::IndexTokens(std::string_view tokens, char terminator) {
  const size_t count = std::ranges::count(tokens, terminator);
  if (count == 0 || count > kMaxVocabTokens) {
    Refuse("the vocabulary has ", count, " tokens; it needs from 1 to ",
           kMaxVocabTokens, ".");
  }
  if (tokens.back() != terminator) Refuse(kDamaged, "it is cut off.");
  const size_t first = tokens.data() - serialized_.data();
  starts_.reserve(count + 1);
  starts_.push_back(first);
  for (size_t pos = 0; pos < tokens.size(); starts_.push_back(first + pos)) {
    pos = tokens.find(terminator, pos) + 1;
  }
  roles_.resize(count, Role::kWordStart);
}

void Vocab::AssignRoles() {
  for (const int32_t id : {options_.unk_id, options_.cls_id, options_.sep_id,
                           options_.mask_id, options_.pad_id}) {
    if (id == kNoId) continue;
    if (id < 0 || id >= size() || token(id).empty()) {
      Refuse(kDamaged, "the special id ", id, " names no token.");
    }
    special_ids_.push_back(id);
  }
  for (const AddedToken& added : options_.added) {
    if (added.id < 0 || added.id >= size()) {
      Refuse(kDamaged, "the added id ", added.id, " names no token.");
    }
    if (token(added.id).size() > kMaxAddedTokenBytes) {
      Refuse("the added token ", Quoted(token(added.id)),
             " is past the limit of ", kMaxAddedTokenBytes, " bytes.");
    }
    if (added.special) roles_[added.id] = Role::kSpecial;
  }

  for (int32_t id = 0; id < size(); ++id) {
    // Compare texts and not ids, since a vocabulary may list a special token
    // twice.
    const auto spelled_alike = [&](int32_t other) {
      return token(other) == token(id);
    };
    if (roles_[id] == Role::kSpecial ||
        std::ranges::any_of(special_ids_, spelled_alike)) {
      roles_[id] = Role::kSpecial;
      last_special_id_ = id;
      ordinary_before_.push_back(id - ordinary_before_.size());
    } else if (options_.model == ModelKind::kWordPiece && id < model_size() &&
               token(id).starts_with(options_.suffix_indicator) &&
               token(id) != options_.suffix_indicator) {
      roles_[id] = Role::kSuffix;
    }
  }
}

int32_t Vocab::OrdinaryId(size_t index) const {
  const auto skipped = std::ranges::upper_bound(ordinary_before_, index) -
                       ordinary_before_.begin();
  return static_cast<int32_t>(index + skipped);
}

size_t Vocab::MemoryBytes() const {
  return serialized_.size() + options_.word_edges.size() +
         std::span(starts_).size_bytes() + std::span(roles_).size_bytes() +
         std::span(ordinary_before_).size_bytes();
}

std::vector<AddedToken> Vocab::whole_tokens() const {
  std::vector<AddedToken> tokens = options_.added;
  for (const int32_t id : special_ids_) {
    if (std::ranges::count(options_.added, id, &AddedToken::id) == 0) {
      tokens.push_back({.id = id, .special = true});
    }
  }
  return tokens;
}

std::string Digest(std::string_view serialized) {
  Key key = Key().With(serialized.size());
  for (; serialized.size() >= 8; serialized.remove_prefix(8)) {
    key = key.With(Load64(serialized.data()));
  }
  for (const char byte : serialized) key = key.With(static_cast<uint8_t>(byte));

  std::string hex;
  for (int shift = 60; shift >= 0; shift -= 4) {
    hex.push_back("0123456789abcdef"[key.value() >> shift & 0xF]);
  }
  return hex;
}

}  // namespace bertprep
