#ifndef BERTPREP_CC_CORE_READING_SENTENCES_H_
#define BERTPREP_CC_CORE_READING_SENTENCES_H_

#include <cstddef>
#include <string_view>

namespace bertprep {

// Splits a paragraph into sentences by heuristics. Each split follows
// punctuation, so the sentences have the same tokens as the paragraph.
class SentenceSplitter {
 public:
  explicit SentenceSplitter(std::string_view paragraph);

  // Returns the next sentence, or an empty view at the end. The sentences
  // together are the whole paragraph.
  std::string_view Next();

 private:
  size_t FindEnd() const;
  bool CanStartSentence(size_t pos) const;

  std::string_view rest_;
  // In lower-cased text, a sentence may begin with a small letter.
  bool has_capitals_ = false;
};

// Whether SentenceSplitter could end a sentence inside `token`, in some
// paragraph that holds it.
bool MayHoldSentenceEnd(std::string_view token);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_READING_SENTENCES_H_
