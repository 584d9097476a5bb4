#ifndef BERTPREP_CC_CORE_READING_SENTENCES_H_
#define BERTPREP_CC_CORE_READING_SENTENCES_H_

#include <cstddef>
#include <string_view>

namespace bertprep {

// Cuts a paragraph into sentences by rule. A cut follows punctuation, so the
// sentences have the same tokens as the paragraph.
class SentenceSplitter {
 public:
  explicit SentenceSplitter(std::string_view paragraph);

  // Returns an empty view at the end. The sentences together are the whole
  // paragraph.
  std::string_view Next();

 private:
  size_t FindEnd() const;
  bool CanStartSentence(size_t pos) const;

  std::string_view rest_;
  // In lower-cased text, a sentence may begin with a small letter.
  bool has_capitals_ = false;
};

// Whether some paragraph that holds `token` could be cut inside it.
bool MayHoldSentenceEnd(std::string_view token);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_READING_SENTENCES_H_
