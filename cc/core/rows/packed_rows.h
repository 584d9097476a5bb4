#ifndef BERTPREP_CC_CORE_ROWS_PACKED_ROWS_H_
#define BERTPREP_CC_CORE_ROWS_PACKED_ROWS_H_

// What a model needs to keep apart the documents of a packed row.

#include <cstddef>
#include <cstdint>
#include <span>

#include "cc/core/rows/row_builder.h"
#include "cc/core/vocab/vocab.h"

namespace bertprep {

// Numbers each document of each row from 1, and its positions from
// `first_position`. Padding gets zeros. A document begins with its row, and at
// each [CLS] after the [SEP] of another. Masking changes neither of those.
template <typename T>
void NumberDocuments(const VocabOptions& special, const ModelInputs<T>& rows,
                     size_t width, T first_position, std::span<T> position_ids,
                     std::span<T> document_ids);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_ROWS_PACKED_ROWS_H_
