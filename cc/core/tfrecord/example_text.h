#ifndef BERTPREP_CC_CORE_TFRECORD_EXAMPLE_TEXT_H_
#define BERTPREP_CC_CORE_TFRECORD_EXAMPLE_TEXT_H_

// Extracts the text of a document from a serialized tf.train.Example, which any
// program may have written.

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace bertprep {

// Whether the bytes are an Example with at least one feature that has values.
bool IsExample(std::string_view bytes);

// Reads the named features from one example at a time. It is not thread-safe.
class ExampleText {
 public:
  struct Document {
    std::string_view bytes;
    bool holds_ids;  // Whether `bytes` are int32 ids instead of text.
  };

  explicit ExampleText(std::span<const std::string> features)
      : features_(features.begin(), features.end()) {}

  // Returns the strings of the features joined by line breaks, or the ids if
  // the only feature holds integers. The result is valid until the next call.
  // Refuses a missing feature, floats, and bytes that are not an Example.
  Document Read(std::string_view example);

 private:
  std::vector<std::string> features_;
  std::string document_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TFRECORD_EXAMPLE_TEXT_H_
