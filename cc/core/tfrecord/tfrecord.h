#ifndef BERTPREP_CC_CORE_TFRECORD_TFRECORD_H_
#define BERTPREP_CC_CORE_TFRECORD_TFRECORD_H_

// TFRecord's framing. TensorFlow's writer takes one record a call from Python,
// which costs as much as making the example.

#include <string_view>

#include "cc/core/base/buffer.h"

namespace bertprep {

// Appends the length of `record` and its bytes, each with a masked CRC-32C.
void AppendTfRecord(std::string_view record, Buffer<char>& out);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TFRECORD_TFRECORD_H_
