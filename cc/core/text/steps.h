#ifndef BERTPREP_CC_CORE_TEXT_STEPS_H_
#define BERTPREP_CC_CORE_TEXT_STEPS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cc/core/text/character_map.h"

namespace bertprep {

// One step of a Hugging Face normalizer sequence. docs/formats.md lists the
// number that each kind is serialized as.
struct Step {
  enum class Kind : uint8_t {
    kNfc,
    kNfd,
    kNfkc,
    kNfkd,
    kLowercase,
    kStripAccents,
    kStripLeft,
    kStripRight,
    kPrepend,        // Inserts `content` before a text that is not empty.
    kReplace,        // Replaces each occurrence of `pattern` with `content`.
    kReplaceSpaces,  // Replaces each match of " {2,}" with `content`.
    // Replaces each match of "\s{2,}|[\n\r\t]" with `content`.
    kReplaceWhiteSpace,
    // Applies `map`. Hugging Face calls this normalizer Precompiled.
    kCharacterMap,
  };

  Kind kind;
  std::u32string pattern = {};
  std::u32string content = {};
  CharacterMap map = {};
  // Whether the next step strips accents, so that the order of combining marks
  // is irrelevant.
  bool loses_marks = false;

  // Whether kReplaceWhiteSpace replaces `code` even if no other white space is
  // next to it.
  static bool IsReplacedAlone(char32_t code) {
    return code == '\n' || code == '\r' || code == '\t';
  }

  bool IsUnicodeForm() const { return kind <= Kind::kNfkd; }
  bool Composes() const { return kind == Kind::kNfc || kind == Kind::kNfkc; }
  bool Folds() const { return kind == Kind::kNfkc || kind == Kind::kNfkd; }
};

// The sequence of normalization steps of a BPE or Unigram model. StepNormalizer
// applies it to text.
class Steps {
 public:
  static constexpr size_t kMaxCount = 16;
  // The most characters that all the steps together are allowed to turn one
  // character into.
  static constexpr size_t kMaxGrowth = 4096;

  // The normalized form of a "plain" character: one that the steps turn into
  // exactly one character.
  struct Plain {
    char32_t code;
    // Bit masks of the ways in which the character might interact with the next
    // one (`leads`) and the previous one (`follows`). Two neighbours can affect
    // each other only if `first.leads & second.follows` is nonzero.
    uint8_t leads = 0;
    uint8_t follows = 0;
  };
  // How many bits of `leads` and `follows` are used.
  static constexpr int kPlainBits = 4;

  // The normalized form of a character that becomes one or more. `leads` and
  // `follows` are as in Plain.
  struct Expansion {
    std::u32string codes;
    uint8_t leads = 0;
    uint8_t follows = 0;
  };

  Steps() = default;

  // Parses the steps, and refuses damaged bytes. Empty input means no steps.
  explicit Steps(std::string_view serialized);

  bool empty() const { return steps_.empty(); }
  std::span<const Step> list() const { return steps_; }
  bool Has(Step::Kind kind) const;

  // PlainOf and ExpansionOf normalize one character without context, to fill
  // the fast paths' tables. They return nullopt if the character is deleted or
  // always needs context, and PlainOf also if it expands.
  //
  // If no two neighbours in a text can affect each other, the normalized text
  // is the concatenation of these results, and each keeps its character's
  // extent. Only the steps that prepend text or strip white space must still be
  // applied, at the text's ends.
  std::optional<Plain> PlainOf(char32_t code) const;
  std::optional<Expansion> ExpansionOf(char32_t code) const;

  size_t MemoryBytes() const;

 private:
  std::vector<Step> steps_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TEXT_STEPS_H_
