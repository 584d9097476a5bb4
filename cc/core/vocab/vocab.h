#ifndef BERTPREP_CC_CORE_VOCAB_VOCAB_H_
#define BERTPREP_CC_CORE_VOCAB_VOCAB_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace bertprep {

inline constexpr int32_t kNoId = -1;
inline constexpr size_t kUnlimited = SIZE_MAX;

struct VocabOptions {
  bool lower_case = false;
  bool strip_accents = false;
  bool split_cjk = true;
  bool keep_special_tokens = false;
  size_t max_chars_per_word = 200;
  int32_t unk_id = kNoId;
  int32_t cls_id = kNoId;
  int32_t sep_id = kNoId;
  int32_t mask_id = kNoId;
  int32_t pad_id = kNoId;
  // It stands for another tokenizer's ids, and its tokens are only names.
  bool ids_only = false;

  // The rest serve TF Text's tokenizers. The defaults are Google's.
  std::string suffix_indicator = "##";
  bool clean_text = true;        // Otherwise control characters are letters.
  bool split_words = true;       // Otherwise a whole text is one word.
  bool keep_whitespace = false;  // A run of spaces is a word.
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
  static constexpr int kFormatVersion = 1;

  // Refuses bytes that are damaged, too large or of a newer format.
  explicit Vocab(std::string_view serialized);

  const std::string& serialized() const { return serialized_; }
  const VocabOptions& options() const { return options_; }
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

  struct Occurrence {
    int32_t id;
    size_t begin;
    size_t end;
  };
  // The first special token spelled out in `text` from `pos` on, if
  // `keep_special_tokens` is set. Of two at one place, the longer.
  std::optional<Occurrence> FindKeptToken(std::string_view text,
                                          size_t pos) const {
    return options_.keep_special_tokens ? FindSpecial(text, pos) : std::nullopt;
  }

 private:
  enum class Role : uint8_t { kWordStart, kSuffix, kSpecial };

  std::optional<Occurrence> FindSpecial(std::string_view text,
                                        size_t pos) const;
  void IndexTokens(size_t pos);
  void AssignRoles();

  std::string serialized_;
  VocabOptions options_;
  std::vector<uint32_t> starts_;  // Of each token, and one past the last.
  std::vector<Role> roles_;
  int32_t last_special_id_ = kNoId;
  // For each special id in order, how many ordinary ids come before it.
  std::vector<size_t> ordinary_before_;
  std::vector<int32_t> special_ids_;  // Longest token first.
};

// Sixteen hex digits that name a serialized vocabulary. It detects damage; it
// is no defence against forgery.
std::string Digest(std::string_view serialized);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_VOCAB_VOCAB_H_
