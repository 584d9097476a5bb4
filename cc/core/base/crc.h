#ifndef BERTPREP_CC_CORE_BASE_CRC_H_
#define BERTPREP_CC_CORE_BASE_CRC_H_

#include <cstdint>
#include <string_view>

namespace bertprep {

// The checksum of TFRecords and of token stores (RFC 3720).
uint32_t Crc32c(std::string_view bytes);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_BASE_CRC_H_
