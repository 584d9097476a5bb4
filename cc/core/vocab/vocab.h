#ifndef BERTPREP_CC_CORE_VOCAB_VOCAB_H_
#define BERTPREP_CC_CORE_VOCAB_VOCAB_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cc/core/vocab/row_template.h"

namespace bertprep {

inline constexpr size_t kUnlimited = SIZE_MAX;
// Set in the id of a piece that goes on with a word although it has no "##", as
// an ideograph of segmented text does. Rows never show it.
inline constexpr int32_t kJoinsWord = 1 << 30;

// A token that is matched whole. The flags are those of Hugging Face's class.
struct AddedToken {
  int32_t id;
  bool special = false;
  bool normalized = false;   // It is sought in the normalized text.
  bool single_word = false;  // No letter, digit or "_" may touch it.
  bool lstrip = false;       // It takes in the spaces before it.
  bool rstrip = false;
};

enum class ModelKind : uint8_t { kWordPiece, kBpe, kUnigram };

// How the tokens of BPE or Unigram are joined into text again.
enum class Decoder : uint8_t {
  kByteLevel,     // Each character of a token stands for a byte.
  kMetaspace,     // "▁" is a space, and is dropped from the first token.
  kReplace,       // "▁" is a space.
  kReplaceStrip,  // The same, and the text loses one leading space.
};

struct VocabOptions : RowTemplate {
  bool lower_case = false;
  bool strip_accents = false;
  bool split_cjk = true;
  bool keep_special_tokens = false;
  std::vector<int32_t> kept_ids = {};  // Special tokens that are kept even so.
  size_t max_chars_per_word = 200;
  int32_t unk_id = kNoId;
  int32_t mask_id = kNoId;
  int32_t pad_id = kNoId;
  // It stands for another tokenizer's ids, and its tokens are only names.
  bool ids_only = false;
  // They are that tokenizer's own, which `decoder` reads, and so show words.
  bool spells_words = false;
  // Or, in graphs of release 0.3.0, two digits a token show them: the kinds of
  // word that it goes on with, and those that may go on after it, as bits.
  std::string word_edges = {};
  std::string tokenizer_digest = {};  // It tells such tokenizers apart.

  // These come from a checkpoint's files.
  bool huggingface_rules = false;
  bool clean_text = true;    // Otherwise control characters are letters.
  bool strip_marks = false;  // Every kind of mark counts as an accent.
  std::vector<AddedToken> added = {};
  size_t model_size = kUnlimited;  // Later tokens are only added ones.
  // Offsets leave out the spaces at the ends of added and byte-level tokens.
  bool trim_offsets = false;

  // These serve BPE and Unigram, and need version 2.
  ModelKind model = ModelKind::kWordPiece;
  bool byte_level = false;    // BPE on bytes, with GPT-2's pattern.
  bool prefix_space = false;  // Its texts begin with a space, typed or not.
  bool keeps_first_space = false;  // One space that begins a text is untrimmed.
  bool byte_fallback = false;  // An unknown character becomes "<0xNN>" tokens.
  bool fuse_unknown = false;   // Unknown characters in a row are one piece.
  int32_t model_unk_id = kNoId;
  Decoder decoder = Decoder::kReplace;
  bool decode_bytes = false;  // "<0xNN>" is decoded as that byte.

  // The rest serve TF Text's tokenizers. The defaults are Google's.
  std::string suffix_indicator = "##";
  bool split_words = true;             // Otherwise a whole text is one word.
  bool keep_whitespace = false;        // A run of spaces is a word.
  bool preserve_unused_token = false;  // "[unused7]" is a word.
  // An unmatched character is unknown alone; its id is kNoId inside a word.
  bool split_unknown_characters = false;
  bool decompose = false;  // NFD; with `fold`, NFKD.
  bool fold = false;
  bool compose = false;  // With `decompose`, NFC or NFKC.
  size_t max_bytes_per_word = kUnlimited;
  size_t max_chars_per_token = kUnlimited;
};

// The description of a tokenizer: its tokens and options, with no lookup
// structure. docs/formats.md defines the serialized form.
class Vocab {
 public:
  // WordPiece is still written in version 1, since digests rest on its bytes.
  static constexpr int kNewestFormat = 2;

  // Refuses bytes that are damaged, too large or of a newer format.
  explicit Vocab(std::string_view serialized);

  const std::string& serialized() const { return serialized_; }
  const VocabOptions& options() const { return options_; }
  const RowTemplate& row_template() const { return options_; }

  // The bytes of a section of version 2, or none. They are not aligned.
  std::string_view section(std::string_view name) const;

  int32_t size() const { return static_cast<int32_t>(roles_.size()); }

  // These three need an id from 0 to size() - 1.
  std::string_view token(int32_t id) const {
    return {&serialized_[starts_[id]], starts_[id + 1] - starts_[id] - 1};
  }
  bool IsSpecial(int32_t id) const {
    // Special tokens come early, so most ids need no load from a cold table.
    return id <= last_special_id_ && roles_[id] == Role::kSpecial;
  }
  bool ContinuesWord(int32_t id) const { return roles_[id] == Role::kSuffix; }

  // The ids that are not special, in order.
  size_t ordinary_count() const {
    return roles_.size() - ordinary_before_.size();
  }
  int32_t OrdinaryId(size_t index) const;

  size_t MemoryBytes() const;

  // The model knows the ids below this.
  int32_t model_size() const {
    return static_cast<int32_t>(std::min(options_.model_size, roles_.size()));
  }

  // The added tokens, and those of the five special ones that are not.
  std::vector<AddedToken> whole_tokens() const;

 private:
  enum class Role : uint8_t { kWordStart, kSuffix, kSpecial };

  struct Section {
    std::string name;
    size_t size = 0;
    size_t begin = 0;
  };

  void AddSection(std::string_view line);
  void PlaceSections(size_t pos);
  void IndexTokens(std::string_view tokens, char terminator);
  void AssignRoles();

  std::string serialized_;
  VocabOptions options_;
  std::vector<Section> sections_;
  std::vector<uint32_t> starts_;  // Of each token, and one past the last.
  std::vector<Role> roles_;
  int32_t last_special_id_ = kNoId;
  // For each special id in order, how many ordinary ids come before it.
  std::vector<size_t> ordinary_before_;
  std::vector<int32_t> special_ids_;  // Of the five.
};

// Sixteen hex digits that name a serialized vocabulary. It detects damage; it
// is no defence against forgery.
std::string Digest(std::string_view serialized);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_VOCAB_VOCAB_H_
