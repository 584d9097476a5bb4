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
// A flag in the id of a piece that continues a word although it has no "##", as
// an ideograph in segmented text does. The flag is cleared before ids are
// output.
inline constexpr int32_t kJoinsWord = 1 << 30;

// A token that is matched whole, before words are split. The flags are those of
// Hugging Face's AddedToken.
struct AddedToken {
  int32_t id;
  bool special = false;
  // Whether the added token is searched for in the normalized text, instead of
  // the raw text.
  bool normalized = false;
  // Whether the added token matches only where no letter, digit or "_" is
  // adjacent.
  bool single_word = false;
  // Whether a match includes the white space before the token.
  bool lstrip = false;
  // Whether a match includes the white space after the token.
  bool rstrip = false;
};

enum class ModelKind : uint8_t { kWordPiece, kBpe, kUnigram };

// How the tokens of BPE or Unigram are decoded to text.
enum class Decoder : uint8_t {
  kByteLevel,  // Each character of a token stands for a byte.
  // "▁" becomes a space, except in the first token, where it is dropped.
  kMetaspace,
  kReplace,  // "▁" becomes a space.
  // "▁" becomes a space, and one leading space is stripped from the text.
  kReplaceStrip,
};

struct VocabOptions : RowTemplate {
  bool lower_case = false;
  bool strip_accents = false;
  bool split_cjk = true;
  bool keep_special_tokens = false;
  // Special tokens that are matched whole even without `keep_special_tokens`.
  std::vector<int32_t> kept_ids = {};
  size_t max_chars_per_word = 200;
  int32_t unk_id = kNoId;
  int32_t mask_id = kNoId;
  int32_t pad_id = kNoId;
  // Whether the vocabulary only describes the ids of an external tokenizer, and
  // cannot tokenize text itself.
  bool ids_only = false;
  // With `ids_only`: whether the tokens are spelled as in the external
  // tokenizer, so that `decoder` can recover word boundaries from them.
  bool spells_words = false;
  // Graphs of release 0.3.0 give word boundaries in this form, instead of
  // through `spells_words`. Each token has two digits, which are bit masks of
  // the kinds of word that the token continues, and of those that can continue
  // after the token.
  std::string word_edges = {};
  // With `ids_only`: a hash that identifies the external tokenizer.
  std::string tokenizer_digest = {};

  // The next group of options is read from a checkpoint's files.
  bool huggingface_rules = false;
  // Whether control characters are deleted. If not, they count as letters.
  bool clean_text = true;
  // Whether `strip_accents` removes all Unicode categories of combining mark,
  // and not only nonspacing marks (Mn).
  bool strip_marks = false;
  std::vector<AddedToken> added = {};
  // How many leading tokens belong to the model. The rest are added tokens.
  size_t model_size = kUnlimited;
  // Whether offsets exclude the outer spaces of added and byte-level tokens.
  bool trim_offsets = false;

  // The next group of options is for BPE and Unigram, and needs version 2 of
  // the serialized format.
  ModelKind model = ModelKind::kWordPiece;
  // Whether BPE works on bytes, with GPT-2's regular expression.
  bool byte_level = false;
  // Whether a space is inserted before a text that does not begin with one.
  bool prefix_space = false;
  // Whether `trim_offsets` keeps a single space at the start of a text.
  bool keeps_first_space = false;
  // Whether an unknown character becomes the "<0xNN>" tokens of its bytes.
  bool byte_fallback = false;
  // Whether consecutive unknown characters become one piece.
  bool fuse_unknown = false;
  int32_t model_unk_id = kNoId;
  Decoder decoder = Decoder::kReplace;
  bool decode_bytes = false;  // Whether "<0xNN>" is decoded as that byte.

  // The remaining options are for TF Text's tokenizers. The defaults give the
  // behaviour of Google's BERT.
  std::string suffix_indicator = "##";
  bool split_words = true;  // If false, a whole text is one word.
  // Whether consecutive white space is kept as a word.
  bool keep_whitespace = false;
  // Whether a token such as "[unused7]" is kept as one word.
  bool preserve_unused_token = false;
  // Whether a character that no token matches becomes one unknown piece,
  // instead of making its whole word unknown. Inside a word, that piece has the
  // id -1 (kNoId).
  bool split_unknown_characters = false;
  bool decompose = false;  // Whether to apply NFD, or NFKD with `fold`.
  bool fold = false;
  // With `decompose`, whether to compose again, giving NFC or NFKC.
  bool compose = false;
  size_t max_bytes_per_word = kUnlimited;
  size_t max_chars_per_token = kUnlimited;
};

// A parsed vocabulary: its tokens and options, without lookup structures.
// docs/formats.md defines the serialized form.
class Vocab {
 public:
  // WordPiece is still written in format 1, since stored digests depend on
  // those bytes.
  static constexpr int kNewestFormat = 2;

  // Refuses bytes that are damaged, too large or of a newer format.
  explicit Vocab(std::string_view serialized);

  const std::string& serialized() const { return serialized_; }
  const VocabOptions& options() const { return options_; }
  const RowTemplate& row_template() const { return options_; }

  // Returns the unaligned bytes of a named section of format 2, which are empty
  // if there is no such section.
  std::string_view section(std::string_view name) const;

  int32_t size() const { return static_cast<int32_t>(roles_.size()); }

  // `token`, `IsSpecial` and `ContinuesWord` need an id from 0 to size() - 1.
  std::string_view token(int32_t id) const {
    return {&serialized_[starts_[id]], starts_[id + 1] - starts_[id] - 1};
  }
  bool IsSpecial(int32_t id) const {
    // Special tokens usually have low ids, so the first test avoids a cache
    // miss in `roles_` for most ids.
    return id <= last_special_id_ && roles_[id] == Role::kSpecial;
  }
  bool ContinuesWord(int32_t id) const { return roles_[id] == Role::kSuffix; }

  // How many ids are not special. `OrdinaryId` lists them in ascending order.
  size_t ordinary_count() const {
    return roles_.size() - ordinary_before_.size();
  }
  int32_t OrdinaryId(size_t index) const;

  size_t MemoryBytes() const;

  // How many ids belong to the model. Higher ids are added tokens only.
  int32_t model_size() const {
    return static_cast<int32_t>(std::min(options_.model_size, roles_.size()));
  }

  // Returns all tokens that are matched whole: the added tokens, and [UNK],
  // [CLS], [SEP], [MASK] and [PAD] if those are not among them.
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
  // The offset of each token in `serialized_`, followed by the offset at which
  // the last token's terminator ends.
  std::vector<uint32_t> starts_;
  std::vector<Role> roles_;
  int32_t last_special_id_ = kNoId;
  // For each special id in ascending order, how many ordinary ids are below it.
  std::vector<size_t> ordinary_before_;
  // The ids of [UNK], [CLS], [SEP], [MASK] and [PAD], of those that exist.
  std::vector<int32_t> special_ids_;
};

// Returns a hash of a serialized vocabulary as sixteen hex digits. It detects
// accidental damage, but is not cryptographic.
std::string Digest(std::string_view serialized);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_VOCAB_VOCAB_H_
