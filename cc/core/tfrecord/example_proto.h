#ifndef BERTPREP_CC_CORE_TFRECORD_EXAMPLE_PROTO_H_
#define BERTPREP_CC_CORE_TFRECORD_EXAMPLE_PROTO_H_

// Serializes tf.train.Example. TensorFlow's own encode_proto is generic, and
// takes several times as long as all the rest of making an example.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "cc/core/base/buffer.h"

namespace bertprep {

// Builds serialized examples one at a time. It is not thread-safe.
class ExampleProto {
 public:
  // Adds a feature to the current example. T is int32_t or int64_t.
  template <typename T>
  void Add(std::string_view name, std::span<const T> values);
  void Add(std::string_view name, std::span<const float> values);

  // Returns the serialized example of the features added since the last call.
  // The result is valid until the next call.
  std::string_view Finish();

 private:
  void AddFeature(std::string_view name, int list_field,
                  std::span<const char> packed);

  Buffer<char> varints_;
  Buffer<char> features_;
  Buffer<char> example_;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TFRECORD_EXAMPLE_PROTO_H_
