#ifndef BERTPREP_CC_CORE_ROWS_PACKED_ROWS_H_
#define BERTPREP_CC_CORE_ROWS_PACKED_ROWS_H_

// The position ids and document ids that keep a packed row's documents apart.

#include <cstddef>
#include <cstdint>
#include <span>

#include "cc/core/rows/row_builder.h"
#include "cc/core/vocab/vocab.h"

namespace bertprep {

// Numbers the documents of each row from 1, and each document's positions from
// `first_position`. Padding gets zeros. A document begins at the start of a
// row, and at each [CLS] that follows a [SEP]. Masking never changes those
// tokens, so `rows` may be masked already.
template <typename T>
void NumberDocuments(const VocabOptions& special, const ModelInputs<T>& rows,
                     size_t width, T first_position, std::span<T> position_ids,
                     std::span<T> document_ids);

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_ROWS_PACKED_ROWS_H_
