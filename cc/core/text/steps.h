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

// One of Hugging Face's normalizers. docs/formats.md lists the numbers.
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
    kPrepend,            // Puts `content` before a text that is not empty.
    kReplace,            // Puts `content` for each `pattern`.
    kReplaceSpaces,      // The same for " {2,}".
    kReplaceWhiteSpace,  // The same for "\s{2,}|[\n\r\t]".
    kCharacterMap,       // Hugging Face calls it Precompiled.
  };

  Kind kind;
  std::u32string pattern = {};
  std::u32string content = {};
  CharacterMap map = {};
  bool loses_marks = false;  // The next step strips accents.

  // Whether kReplaceWhiteSpace matches it even where it is not in a run.
  static bool IsReplacedAlone(char32_t code) {
    return code == '\n' || code == '\r' || code == '\t';
  }

  bool IsUnicodeForm() const { return kind <= Kind::kNfkd; }
  bool Composes() const { return kind == Kind::kNfc || kind == Kind::kNfkc; }
  bool Folds() const { return kind == Kind::kNfkc || kind == Kind::kNfkd; }
};

// The normalizer of a BPE or Unigram model. StepNormalizer runs it.
class Steps {
 public:
  static constexpr size_t kMaxCount = 16;
  // No character becomes more characters than this, over all the steps.
  static constexpr size_t kMaxGrowth = 4096;

  // What becomes of a character that the steps turn into exactly one.
  struct Plain {
    char32_t code;
    // Two neighbours may affect each other only if the first one's `leads`
    // shares a bit with the second one's `follows`.
    uint8_t leads = 0;
    uint8_t follows = 0;
  };
  static constexpr int kPlainBits = 4;  // In each of those two.

  // The same for a character that becomes one or more.
  struct Expansion {
    std::u32string codes;
    uint8_t leads = 0;
    uint8_t follows = 0;
  };

  Steps() = default;

  // Refuses bytes that are damaged. No bytes are no steps.
  explicit Steps(std::string_view serialized);

  bool empty() const { return steps_.empty(); }
  std::span<const Step> list() const { return steps_; }
  bool Has(Step::Kind kind) const;

  // Fast paths fill their tables from this. A text of plain characters, of
  // which no two neighbours affect each other, is normalized one character at a
  // time, and each keeps its extent. Only kPrepend and the two kinds of strip
  // still act on its ends.
  std::optional<Plain> PlainOf(char32_t code) const;
  std::optional<Expansion> ExpansionOf(char32_t code) const;

  size_t MemoryBytes() const;

 private:
  std::vector<Step> steps_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TEXT_STEPS_H_
