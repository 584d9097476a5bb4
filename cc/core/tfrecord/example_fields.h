#ifndef BERTPREP_CC_CORE_TFRECORD_EXAMPLE_FIELDS_H_
#define BERTPREP_CC_CORE_TFRECORD_EXAMPLE_FIELDS_H_

// The numbers of the fields in TensorFlow's example.proto and feature.proto.

#include <cstdint>

namespace bertprep {

constexpr int kFeatures = 1;  // Of an Example.
constexpr int kEntry = 1;     // Of its Features, which are a map.
constexpr int kEntryKey = 1;
constexpr int kEntryValue = 2;
constexpr int kListValues = 1;

// Of a Feature, which has one of these lists or none.
enum ListKind : uint8_t { kNoList, kBytesList, kFloatList, kInt64List };

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_TFRECORD_EXAMPLE_FIELDS_H_
