#ifndef BERTPREP_CC_CORE_TFRECORD_EXAMPLE_TEXT_H_
#define BERTPREP_CC_CORE_TFRECORD_EXAMPLE_TEXT_H_

// A serialized tf.train.Example, from any writer -> the document that it holds.

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace bertprep {

// Whether the bytes are an Example with at least one feature that has values.
bool IsExample(std::string_view bytes);

// Reads one example after another. Not for two threads.
class ExampleText {
 public:
  struct Document {
    std::string_view bytes;
    bool holds_ids;  // The bytes are int32 ids, and no text.
  };

  explicit ExampleText(std::span<const std::string> features)
      : features_(features.begin(), features.end()) {}

  // Returns the strings of the features, joined by line breaks, or the ids of
  // a sole feature of integers. The result is valid until the next call.
  // Refuses a missing feature, floats, and bytes that are not an Example.
  Document Read(std::string_view example);

 private:
  std::vector<std::string> features_;
  std::string document_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TFRECORD_EXAMPLE_TEXT_H_
