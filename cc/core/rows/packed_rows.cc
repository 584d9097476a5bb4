#include "cc/core/rows/packed_rows.h"

namespace bertprep {

template <typename T>
void NumberDocuments(const VocabOptions& special, const ModelInputs<T>& rows,
                     size_t width, T first_position, std::span<T> position_ids,
                     std::span<T> document_ids) {
  for (size_t begin = 0; begin < rows.ids.size(); begin += width) {
    T document = 1;
    T position = 0;
    for (size_t i = begin; i < begin + width; ++i, ++position) {
      if (rows.ids[i] == special.cls_id && position > 1 &&
          rows.ids[i - 1] == special.sep_id) {
        ++document;
        position = 0;
      }
      position_ids[i] = (first_position + position) * rows.mask[i];
      document_ids[i] = document * rows.mask[i];
    }
  }
}

template void NumberDocuments(const VocabOptions&, const ModelInputs<int32_t>&,
                              size_t, int32_t, std::span<int32_t>,
                              std::span<int32_t>);
template void NumberDocuments(const VocabOptions&, const ModelInputs<int64_t>&,
                              size_t, int64_t, std::span<int64_t>,
                              std::span<int64_t>);

}  // namespace bertprep
