#ifndef BERTPREP_CC_CORE_TFRECORD_EXAMPLE_FIELDS_H_
#define BERTPREP_CC_CORE_TFRECORD_EXAMPLE_FIELDS_H_

// The field numbers in TensorFlow's example.proto and feature.proto.

#include <cstdint>

namespace bertprep {

constexpr int kFeatures = 1;  // The field Example.features.
constexpr int kEntry = 1;     // The field Features.feature, which is a map.
constexpr int kEntryKey = 1;
constexpr int kEntryValue = 2;
constexpr int kListValues = 1;

// The field numbers of a Feature's lists. A Feature has at most one list.
enum ListKind : uint8_t { kNoList, kBytesList, kFloatList, kInt64List };

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TFRECORD_EXAMPLE_FIELDS_H_
