#ifndef BERTPREP_CC_CORE_BASE_CRC_H_
#define BERTPREP_CC_CORE_BASE_CRC_H_

#include <cstdint>
#include <string_view>

namespace bertprep {

// Returns the CRC-32C (RFC 3720), the checksum of TFRecords and token stores.
uint32_t Crc32c(std::string_view bytes);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_BASE_CRC_H_
