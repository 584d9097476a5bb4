#ifndef BERTPREP_CC_CORE_ROWS_SEGMENTED_WORDS_H_
#define BERTPREP_CC_CORE_ROWS_SEGMENTED_WORDS_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "cc/core/base/buffer.h"
#include "cc/core/text/pieces.h"
#include "cc/core/vocab/vocab.h"

namespace bertprep {

// Appends `ids`, the pieces of a `text` that is already segmented into words by
// spaces and punctuation. Sets kJoinsWord in each id that continues the
// previous piece's word, for whole-word masking.
void AppendSegmented(const Vocab& vocab, std::string_view text,
                     std::span<const int32_t> ids,
                     std::span<const Origin> origins, Buffer<int32_t>& out);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_ROWS_SEGMENTED_WORDS_H_
