#ifndef BERTPREP_CC_CORE_PACKING_KINSHIP_H_
#define BERTPREP_CC_CORE_PACKING_KINSHIP_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "cc/core/reading/document_reader.h"

namespace bertprep {

// What `Partners` needs to know of each document of a group, so that a random
// partner is surely from another one.
struct Kinship {
  // `second_spare` is the file and offset of the corpus's second document.
  Kinship(std::span<const TokenizedDocuments::Start> starts,
          std::pair<int64_t, int64_t> second_spare) {
    int64_t family = 0;
    for (size_t i = 0; i < starts.size(); ++i) {
      const auto& [file, offset, is_continued] = starts[i];
      if (!is_continued || (i > 0 && file != starts[i - 1].file)) ++family;
      families.push_back(family);
      const bool is_in_first_spare = std::pair(file, offset) < second_spare;
      spare_choices.push_back(is_in_first_spare ? 1 : 0);
    }
  }

  std::vector<int64_t> families;
  std::vector<int64_t> spare_choices;
};

}  // namespace bertprep

#endif  // BERTPREP_CC_CORE_PACKING_KINSHIP_H_
