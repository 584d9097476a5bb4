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

// A normalized character, and the bytes of the original text that it came from.
struct Char {
  char32_t code;
  Extent extent;
};

inline const unicode::Properties& PropertiesOf(char32_t code,
                                               const VocabOptions& options) {
  return options.huggingface_rules ? unicode::HuggingFacePropertiesOf(code)
                                   : unicode::PropertiesOf(code);
}

// Whether `strip_accents` removes `code` from decomposed text.
inline bool IsAccent(char32_t code, const VocabOptions& options) {
  return PropertiesOf(code, options)
      .Has(options.strip_marks ? unicode::kMark : unicode::kAccent);
}

// Deletes control characters, lower-cases and strips accents, as Google's
// BasicTokenizer or Hugging Face's BertNormalizer does. It works on one cluster
// (a character and the combining marks that attach to it) at a time, so its
// memory does not grow with the text.
class Normalizer {
 public:
  static constexpr char32_t kCapitalSigma = 0x3A3;

  // Whether `text` has a character that decides if a capital sigma before it is
  // word-final, so that text after `text` cannot change the sigma's lower case.
  static bool StopsSigma(std::string_view text);

  explicit Normalizer(const VocabOptions& options) : options_(options) {}

  // Normalizes the cluster at the start of `range`, which must not be empty,
  // and removes it from `range`. The rest of `text` is read only to lower-case
  // a capital sigma. The result is valid until the next call.
  //
  // Under Google's rules, a stripped accent extends the extent of the letter
  // that it directly follows.
  std::span<const Char> TakeCluster(std::string_view text, Extent& range);

 private:
  // One code point of a character's decomposition.
  struct DecomposedCode {
    char32_t code;
    // Whether `code` is the first code point of that decomposition.
    bool is_first;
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
  // The index in `cluster_` of the first of the trailing combining marks that
  // are not yet sorted.
  size_t first_mark_ = 0;
  std::u32string parts_;
  // Under Hugging Face's rules, the cluster's code points are collected here,
  // and are sorted and stripped when the cluster ends.
  std::vector<DecomposedCode> unordered_;
  // How many of `unordered_` will survive the stripping of accents.
  size_t kept_count_ = 0;
  // The extent of each original character behind `unordered_`.
  std::vector<Extent> sources_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TEXT_NORMALIZER_H_
