#ifndef BERTPREP_CC_CORE_TEXT_NORMALIZER_H_
#define BERTPREP_CC_CORE_TEXT_NORMALIZER_H_

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cc/core/text/pieces.h"
#include "cc/core/text/unicode.h"
#include "cc/core/vocab/vocab.h"

namespace bertprep {

// A normalized character and the bytes that it came from.
struct Char {
  char32_t code;
  Extent extent;
};

inline const unicode::Properties& PropertiesOf(char32_t code,
                                               const VocabOptions& options) {
  return options.huggingface_rules ? unicode::HuggingFacePropertiesOf(code)
                                   : unicode::PropertiesOf(code);
}

// Whether `strip_accents` removes it, once the text is decomposed.
inline bool IsAccent(char32_t code, const VocabOptions& options) {
  return PropertiesOf(code, options)
      .Has(options.strip_marks ? unicode::kMark : unicode::kAccent);
}

// Deletes control characters, lower-cases and strips accents, as Google's
// BasicTokenizer or Hugging Face's BertNormalizer does. It works on one cluster
// (a character and the marks that attach to it) at a time, so its memory does
// not grow with the text.
class Normalizer {
 public:
  static constexpr char32_t kCapitalSigma = 0x3A3;

  // Whether a sigma before `text` would look no further for a letter.
  static bool StopsSigma(std::string_view text);

  explicit Normalizer(const VocabOptions& options) : options_(options) {}

  // Normalizes the cluster that begins `range`, which must not be empty, and
  // removes it from `range`. The rest of `text` is context for sigma.
  // The result lasts until the next call.
  //
  // Under Google's rules, a stripped accent joins the extent of the letter that
  // it follows directly.
  std::span<const Char> TakeCluster(std::string_view text, Extent& range);

 private:
  struct Part {
    char32_t code;
    bool is_first;  // Of the character that it came from.
  };

  bool TakeLoneAscii(std::string_view text, Extent& range);
  bool JoinsCluster(const unicode::Properties& properties) const;
  void AddLowered(std::string_view text, Char c);
  void AddDecomposed(Char c);
  void AddPart(Char c, bool widens_letter);
  void OrderMarks();
  void ComposeCluster();
  void AddAsHuggingFace(Char c);
  void FinishAsHuggingFace();

  const VocabOptions& options_;
  std::vector<Char> cluster_;
  size_t first_mark_ = 0;  // cluster_ ends with unordered marks from here on.
  std::u32string parts_;
  // Hugging Face's rules gather these, and make the cluster of them at its end.
  std::vector<Part> unordered_;
  size_t kept_count_ = 0;  // Of those, all but the accents to strip.
  std::vector<Extent> sources_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TEXT_NORMALIZER_H_
