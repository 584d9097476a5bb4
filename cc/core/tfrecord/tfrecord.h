#ifndef BERTPREP_CC_CORE_TFRECORD_TFRECORD_H_
#define BERTPREP_CC_CORE_TFRECORD_TFRECORD_H_

// Reads and writes TFRecord's framing. TensorFlow's writer needs a Python call
// for each record, which costs as much as making the example.

#include <cstddef>
#include <optional>
#include <string_view>

#include "cc/core/base/buffer.h"

namespace bertprep {

// Appends the length of `record` and its bytes, each with a masked CRC-32C.
void AppendTfRecord(std::string_view record, Buffer<char>& out);

// Whether `bytes` begin with a valid TFRecord header: a length and its
// checksum.
bool StartsWithTfRecord(std::string_view bytes);

// Removes the first record from `rest` and returns it, or returns nullopt if it
// is incomplete. Refuses a wrong checksum, and a length above `max_size`.
std::optional<std::string_view> TakeTfRecord(std::string_view& rest,
                                             size_t max_size);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TFRECORD_TFRECORD_H_
